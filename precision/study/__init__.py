"""Declaring, running and storing a study. The names that a study script uses are listed in __init__.pyi."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
