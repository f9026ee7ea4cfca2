"""A graph written out as source text: C, GLSL, HLSL or FPCore."""
