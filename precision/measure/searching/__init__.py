"""Trying many changes to a case: the cures that make it better, and the frames that make it worse."""
