"""A case beside its truth: fragments, the error table, the budget and the verdict."""
