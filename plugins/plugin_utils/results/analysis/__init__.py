"""From samples to overheads, verdicts and warnings."""
