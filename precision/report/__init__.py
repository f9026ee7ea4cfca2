"""Tables to figures and pages. Nothing here computes a result."""

from precision.report.pages.markdown import escape, readable
from precision.report.pages.page import VISIBLE, Page

__all__ = ["VISIBLE", "Page", "escape", "readable"]
