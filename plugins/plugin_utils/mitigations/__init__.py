"""What is known about vulnerabilities, their status lines and their options."""
