"""The controller's side of each operation on a Windows host: the request, and the answer in Linux's format."""
