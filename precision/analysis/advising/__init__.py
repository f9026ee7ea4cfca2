"""The known cures, each tried on a case."""
