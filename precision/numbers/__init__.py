"""Number types, and the tracer and compiler that run them. Nothing here knows of triangles."""
