"""How two readings of a running state differ, in words."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...module_utils.records.state import State
from ..mitigations.status import read_all
from .bios import versions

# Fields of a state, and what messages call them.
PLATFORM = {"kernel": "the kernel", "microcode": "the microcode", "bios_version": "the BIOS version"}
CPUS = {"smt_active": "SMT", "online_cpus": "the number of online CPUs"}
LINES = "vulnerabilities"


def list_differences(
    then: State, now: State, fields: Mapping[str, str], verb: str, with_lines: bool = False
) -> Iterator[str]:
    yield from list_changed_fields(then, now, fields, verb)
    if with_lines:
        old, new = read_all(then["vulnerabilities"]), read_all(now["vulnerabilities"])
        for name in sorted(old.keys() | new.keys()):
            if name not in old or name not in new or old[name].steady != new[name].steady:
                lines = (side["vulnerabilities"].get(name) for side in (then, now))
                yield f"{name} {verb}: {' became '.join(map(quote_value, lines))}"


def list_changed_fields(
    then: Mapping[str, Any], now: Mapping[str, Any], fields: Mapping[str, str], verb: str
) -> Iterator[str]:
    for field, words in fields.items():
        if is_changed(then, now, field):
            yield f"{words} {verb}: {quote_value(then[field])} became {quote_value(now[field])}"


def is_changed(then: Mapping[str, Any], now: Mapping[str, Any], field: str) -> bool:
    if field == "bios_version":
        return versions.is_changed(then[field], now[field])
    return bool(then[field] != now[field])


def select_fields(state: Mapping[str, object], fields: Iterable[str]) -> dict[str, object]:
    return {field: state[field] for field in fields}


def quote_value(value: object) -> str:
    if value is None:
        return "nothing"
    return f"'{', '.join(value) if isinstance(value, list) else value}'"
