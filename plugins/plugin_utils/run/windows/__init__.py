"""The controller's half of each operation on a Windows host: what it asks, and the answer in Linux's shape."""
