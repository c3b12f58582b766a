"""The kinds of state that a config can set: one protocol, one registry, and a module or package for each."""
