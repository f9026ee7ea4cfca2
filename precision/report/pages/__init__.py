"""A study's Markdown page, and the gallery."""
