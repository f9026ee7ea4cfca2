"""Searching for a formula that has the same true value and rounds better. See docs/reference/rewrites.md."""
