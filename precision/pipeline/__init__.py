"""The rasterizer's arithmetic, written once for every number type."""
