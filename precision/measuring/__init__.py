"""A case drawn by the pipeline and set beside its truth: tiles, the error table and the budget."""
