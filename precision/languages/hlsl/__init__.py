"""HLSL, read through Slang."""
