"""Limits all over each triangle of a case, under every rounding of the pipeline."""
