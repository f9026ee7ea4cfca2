"""A frame as calls of WebGL 2, which a browser and an OpenGL driver both carry out."""
