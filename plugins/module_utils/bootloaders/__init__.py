"""Boot another entry exactly once, and undo the changes afterwards. `loader` has the interface."""
