"""Turn the raw data in a run folder into proven samples, and explain every missing result."""
