"""Other languages, read into kernels."""
