"""A host's turn: from the moment that it leaves service until it is back, or named as lost."""
