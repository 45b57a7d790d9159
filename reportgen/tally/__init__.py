"""From a layout to its rows: paired across files, and counted here or on Spark."""
