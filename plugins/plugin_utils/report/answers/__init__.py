"""The report's sections. Each answers one question, and has a command that prints it alone."""
