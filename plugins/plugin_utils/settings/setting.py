"""What a row of the table of settings is, and how a host's value for it is read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..common.errors import located
from ..common.systems import LINUX

_Value = TypeVar("_Value")


class Host:
    """One host's `sidelab_*` variables, before they are parsed."""

    def __init__(
        self,
        names: Iterable[str],
        lookup: Callable[[str], Any],
        project: Path,
        local: bool = False,
        system: str = LINUX,
    ):
        self.names = {name for name in names if name.startswith("sidelab")}
        self.lookup = lookup
        # Relative paths start here.
        self.project = project
        # The host is the controller itself.
        self.local = local
        self.system = system


@dataclass(frozen=True)
class Kind(Generic[_Value]):
    """A setting's type in Ansible's argument specs, and its parser.

    Ansible only checks the type. The parser gets the value as the user wrote it, and with -e that is always text.
    """

    type: str
    parse: Callable[[Any, Host], _Value]
    elements: str | None = None
    choices: Callable[[], Iterable[str]] | None = None
    secret: bool = False


def plain(ansible_type: str, parse: Callable[[Any], _Value], secret: bool = False) -> Kind[_Value]:
    """Make a kind whose parser needs only the value."""
    return Kind(ansible_type, lambda value, _: parse(value), secret=secret)


def optional(kind: Kind[_Value]) -> Kind[_Value | None]:
    """Make a kind that reads null and empty text as None."""

    def parse(value: object, host: Host) -> _Value | None:
        return None if value in (None, "") else kind.parse(value, host)

    return Kind(kind.type, parse, kind.elements, kind.choices, kind.secret)


@dataclass(frozen=True)
class Section:
    """A heading of docs/settings.md, and the page under docs/ that explains its settings."""

    title: str
    page: str


@dataclass
class Setting(Generic[_Value]):
    """One variable. As an attribute of a `Host`, it is that host's value, parsed when it is first read."""

    name: str
    section: Section
    kind: Kind[_Value]
    default: object
    description: str

    def __set_name__(self, owner: type[Host], attribute: str) -> None:
        self._attribute = attribute

    def __get__(self, host: Host, owner: type[Host]) -> _Value:
        with located(self.name):
            value = self.kind.parse(host.lookup(self.name) if self.name in host.names else self.default, host)
        # Python finds the instance's own attribute first from now on.
        setattr(host, self._attribute, value)
        return value
