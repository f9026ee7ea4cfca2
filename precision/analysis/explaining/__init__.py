"""One result, operation by operation."""
