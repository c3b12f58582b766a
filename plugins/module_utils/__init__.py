"""Sidelab's code that runs on hosts: the standard library only, Python 3.9 or newer."""
