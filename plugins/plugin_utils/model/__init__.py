"""Words and small tools that every layer shares."""
