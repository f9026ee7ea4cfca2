"""A shader as it is, and a folder of them."""
