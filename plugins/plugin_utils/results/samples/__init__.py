"""The table of samples, in memory and as CSV."""
