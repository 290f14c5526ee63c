"""One module for each measure. Its `measure()` yields the rows of its part of the table."""
