"""From tables to a `Layout`: which column plays which role."""
