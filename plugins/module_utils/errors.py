"""The one error that host code raises on purpose."""


class HostError(Exception):
    """Something on the host is in the way; the message names the cause and the fix."""
