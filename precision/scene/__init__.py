"""Cases, cameras and file readers, as plain data."""

# The modules that other packages may import.
EXPORTED = """
    arrays camera case edits keys kinds matrices objects outputs read remesh rewrite schema shaders shading
    surfaces uses values write
    textures.files textures.keys
"""
