"""From an analysis to what people read."""
