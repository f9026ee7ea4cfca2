"""Running a graph over many samples as one compiled loop."""

LANES = 4  # samples per turn of a compiled loop: enough independent work to hide the latency of each step
