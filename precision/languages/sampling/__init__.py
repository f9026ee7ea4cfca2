"""Textures, and sampling them by the rules of OpenGL ES 3.0."""
