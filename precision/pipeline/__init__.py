"""The rasterizer's arithmetic, written once for every number type."""

# The modules that other packages may import.
EXPORTED = """
    clip depth geometry merging methods profiles project raster rasterize samples settings transform
    vertices widening
"""
