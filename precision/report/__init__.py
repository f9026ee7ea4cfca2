"""Tables to figures and pages. Nothing here computes a result."""

import lazy_loader

# The names that a study's page uses are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


# The modules that other packages may import.
EXPORTED = """
    html.details html.draws html.markup html.page html.source html.views pages.build terminal.advice
    terminal.case_proof terminal.comparison terminal.explanation terminal.formulas terminal.frames
    terminal.outcome terminal.shaders terminal.summary terminal.text
    terminal.tuning terminal.verdict terminal.worst
"""
