"""Turn samples into overheads, verdicts and warnings."""
