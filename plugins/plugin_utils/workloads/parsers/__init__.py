"""From a tool's output to numbers."""
