"""Hosts to test on: emulated guests that really reboot, and containers that start at once."""
