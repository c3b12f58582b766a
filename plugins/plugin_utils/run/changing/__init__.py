"""The playbooks apply, revert and audit: make a config permanent, take that back, and find drift."""
