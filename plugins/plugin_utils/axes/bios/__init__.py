"""BIOS versions and settings: what is asked, whether a host can give it, and the way there and back."""
