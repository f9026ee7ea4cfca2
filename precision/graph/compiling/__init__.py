"""Running a graph over many samples as one compiled loop."""
