"""From overheads and states to answers: what is left open, how many more hosts, and whether to update."""
