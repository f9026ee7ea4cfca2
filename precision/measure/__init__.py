"""Truth, error tables, budgets and searches."""
