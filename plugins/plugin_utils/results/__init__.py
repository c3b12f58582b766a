"""Turn trials and result files into samples, overheads and decisions."""
