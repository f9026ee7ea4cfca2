"""Proven bounds on the error, beside the worst error that can be found."""
