"""The kernel command line."""
