"""A test bed that boots a real kernel on an emulated CPU, and returns what the kernel reports."""
