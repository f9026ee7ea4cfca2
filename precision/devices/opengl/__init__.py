"""A driver on this machine, reached through OpenGL."""
