"""Tables to figures and pages. Nothing here computes a result."""

from precision.report.pages.page import Page

__all__ = ["Page"]
