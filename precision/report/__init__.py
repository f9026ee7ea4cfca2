"""Tables to figures and pages. Nothing here computes a result."""

from precision.report.page import Page

__all__ = ["Page"]
