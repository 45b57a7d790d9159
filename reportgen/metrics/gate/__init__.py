"""Release requirements, and the baseline that they may refer to."""
