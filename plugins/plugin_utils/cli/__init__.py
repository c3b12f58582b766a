"""The sidelab command."""
