"""Number types that enclose a true value, in double-double arithmetic with a rigorous error radius."""
