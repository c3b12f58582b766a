"""Errors whose message is meant for the user: it names the cause and the fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A setting or a file is wrong."""


class HostRefusedError(Exception):
    """One host cannot take part; the others can."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Say where in the input an error lies."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


class NoAnswerError(Exception):
    """The connection failed, dropped or hung."""


class HostLostError(Exception):
    """The host did not answer by the deadline."""


class RebootError(Exception):
    """The host answers, but has not rebooted."""
