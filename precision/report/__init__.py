"""Tables to figures and pages. Nothing here computes a result."""

from precision.report.pages.markdown import escape
from precision.report.pages.page import VISIBLE, Page
from precision.report.wording import readable

__all__ = ["VISIBLE", "Page", "escape", "readable"]
