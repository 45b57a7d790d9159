"""From counted rows to `Predictions`: labels are cleaned, classes are ordered, and scores are tied to them."""
