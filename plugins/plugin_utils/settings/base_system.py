"""Which of a host's services belong to its base system, and so still start in a weakened boot."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ...module_utils.observe.services import matches
from ..common.text import read_yaml

Startup = Mapping[str, Any]


@dataclass(frozen=True)
class Names:
    """The lists in base_system.yml."""

    linux: list[str]
    linux_exceptions: list[str]
    needed_before: list[str]
    windows: list[str]
    windows_exceptions: list[str]


@cache
def read_base_names() -> Names:
    listed = read_yaml(Path(__file__).with_suffix(".yml"))
    return Names(**{key: list(_flatten(value)) for key, value in listed.items()})


def find_base(startup: Startup) -> set[str]:
    """Return the units of the base system, with all the units that they require."""
    known, units = read_base_names(), startup["units"]
    if startup["init"] == "windows":
        own, roles = ([name.casefold() for name in names] for names in (known.windows, known.windows_exceptions))
        return {
            name
            for name, unit in units.items()
            if matches(name.casefold(), own) or (unit["of_the_system"] and not matches(name.casefold(), roles))
        }
    listening = {listener["unit"] for listener in startup["listeners"]}
    base = {
        name
        for name, unit in units.items()
        if not (matches(name, known.linux_exceptions) or name in startup.get("lingering", []))
        and (
            any(matches(alias, known.linux) for alias in unit["names"])
            or (name not in listening and {*unit["before"]} & {*known.needed_before})
        )
    }
    pending = [*base]
    while pending:
        needed = [name for name in units[pending.pop()]["requires"] if name in units and name not in base]
        base.update(needed)
        pending += needed
    return base


def _flatten(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _flatten(part)
