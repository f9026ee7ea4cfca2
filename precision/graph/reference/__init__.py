"""The certified true value of a graph."""
