"""The exact answer for a case: what each triangle covers, which is seen, and every true value."""
