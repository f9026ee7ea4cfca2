"""Tables to figures and pages. Nothing here computes a result."""

from precision.report.pages.markdown import escape
from precision.report.pages.page import VISIBLE, Page
from precision.report.wording import readable

__all__ = ["VISIBLE", "Page", "escape", "readable"]


# The modules that other packages may import.
EXPORTED = """
    html.details html.draws html.markup html.page html.source html.views pages.build terminal.advice
    terminal.case_proof terminal.comparison terminal.explanation terminal.formulas terminal.frames
    terminal.outcome terminal.shaders terminal.summary terminal.text
    terminal.tuning terminal.verdict terminal.worst
"""
