"""A host's session: from the moment that it leaves service until it is back, or is reported as lost."""
