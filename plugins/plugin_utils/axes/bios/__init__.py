"""The BIOS axis: check that a host can take a version or settings, apply them, and put the originals back."""
