"""The report as a Jupyter notebook whose tables and figures are computed from counts."""
