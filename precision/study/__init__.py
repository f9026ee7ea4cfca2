"""Declaring, running and storing a study."""
