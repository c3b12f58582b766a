"""Errors whose message is meant for the user: it names the cause and the fix."""

from __future__ import annotations


class SidelabError(Exception):
    """`code` names the kind of error, such as `unknown-key`. It stays the same when the message is reworded."""

    def __init__(self, message: str, *, code: str) -> None:
        super().__init__(message)
        self.code = code


class HostError(SidelabError):
    """Something cannot be done on this host."""
