"""The file readers."""
