"""Real rasterizers."""
