"""A whole frame as plain data: its targets, its textures and its draws."""
