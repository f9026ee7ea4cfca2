"""A frame drawn: vertex stage, raster, fragment stage, tests, blend and store, each rounded or exact."""
