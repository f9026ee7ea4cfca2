"""Which variables of a shader can be mediump."""
