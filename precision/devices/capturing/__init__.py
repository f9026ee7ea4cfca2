"""`precision capture`: one WebGL frame of a running app, written as a case."""
