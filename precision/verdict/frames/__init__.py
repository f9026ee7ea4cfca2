"""The verdict on a frame, where the picture decides. See docs/reference/verdict.md."""
