"""What a page pictures, as arrays: a case, a frame, a shader alone, and the film of a motion."""
