"""The search for subsets of the rows in which a model is weak."""
