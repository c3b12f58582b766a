"""The report's sections. Each answers one question, and some have a command that prints them alone."""
