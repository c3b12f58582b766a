"""The named matrices: fixed ones as YAML, and those that are generated from a survey."""
