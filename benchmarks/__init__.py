"""Speed, memory and statistical honesty, each measured beside its target."""
