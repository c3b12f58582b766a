"""The run folder: each host's plan, trials and state."""
