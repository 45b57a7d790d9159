"""From files and Python objects to a `Table`. Nothing else knows a file format or another dataframe library."""
