"""From trials and files to samples, overheads and decisions."""
