"""The figures of a report, from matplotlib."""
