"""Configs: what a user may ask of a host."""
