"""Questions that take more than one measurement: explain, advise, worst and compare."""
