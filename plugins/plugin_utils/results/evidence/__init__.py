"""From the raw observations in a run folder to proven samples and explained gaps."""
