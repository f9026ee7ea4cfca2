"""Declaring, running and storing a study. The names that a study script uses are listed in __init__.pyi."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


# The modules that other packages may import.
EXPORTED = """
    command error_file exact parameters pictures run script store sweeps tails tallies workers
"""
