"""A case file's textures: their keys, and their files."""
