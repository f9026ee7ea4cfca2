"""Cures for a frame. Each is tried only on a stage that is known to be a cause."""
