"""One pixel, operation by operation."""
