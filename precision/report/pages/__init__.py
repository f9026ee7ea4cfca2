"""A study's Markdown page, the gallery, and a measurement's HTML page."""
