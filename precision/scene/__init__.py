"""Cases, cameras and file readers, as plain data."""

# The modules that other packages may import.
EXPORTED = """
    arrays camera case edits keys kinds matrices objects outputs read remesh rewrite schema shaders shading
    surfaces toml uses values write
    frames.build frames.frame frames.primitives frames.schema
    textures.files textures.keys
"""
