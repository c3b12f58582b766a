"""Runs over time: what each pool measured, and where its cost or its state changed."""
