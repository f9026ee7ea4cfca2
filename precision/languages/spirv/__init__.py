"""SPIR-V, read from its binary form and interpreted on traced values."""
