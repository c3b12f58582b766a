"""Booting exactly once into another entry, and undoing it."""
