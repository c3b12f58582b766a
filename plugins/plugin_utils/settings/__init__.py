"""The `sidelab_*` variables."""
