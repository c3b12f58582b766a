"""The controller's errors. Each message is meant for the user, and names the cause and the fix."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...module_utils.errors import SidelabError


class InputError(SidelabError):
    """A setting or a file is wrong."""


class HostRefusedError(SidelabError):
    """One host cannot take part; the others can."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put `where` in front of the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}", code=error.code) from None


class NoAnswerError(SidelabError):
    """The connection failed, dropped or hung."""


class HostLostError(SidelabError):
    """The host did not answer by the deadline."""


class RebootError(SidelabError):
    """The host answers, but has not rebooted."""
