"""Presets, cross products, and the part of the proof that all axes share."""
