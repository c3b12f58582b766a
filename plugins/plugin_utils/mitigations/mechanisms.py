"""The mechanisms that a state runs, and the kernel functions in which each one spends its time."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ...module_utils.records.state import State
from ...module_utils.runner.speculation import RESTRICTED
from ..common.text import read_yaml
from .running import read_state

ENTRY, SWITCH, KERNEL = "entry", "switch", "kernel"
SSBD = "SSBD"
# What the compiler adds to the name of a function that it has changed or split.
_CLONE = re.compile(r"(\.(isra|constprop|part|cold|llvm)(\.\d+)?)+$")


@dataclass(frozen=True)
class Mechanism:
    name: str
    lines: Mapping[str, str] = field(default_factory=dict)
    process: str | None = None
    symbols: Collection[str] = ()
    paths: Mapping[str, int] = field(default_factory=dict)
    usual: bool = False


@dataclass(frozen=True)
class Place:
    """Where a function belongs."""

    # Empty if the function is a mitigation's own.
    path: str
    mitigations: tuple[str, ...]


def list_running(state: State) -> list[Mechanism]:
    lines = {name: reading.meaning for name, reading in read_state(state).items() if reading.running}
    return [
        each
        for each in _list_mechanisms()
        if any(name in lines and re.search(pattern, lines[name]) for name, pattern in each.lines.items())
        or (each.process and state["per_process"].get(each.process) == RESTRICTED[each.process])
    ]


def list_turned_off(state: State) -> list[Mechanism]:
    """List what a kernel would usually run against the vulnerabilities that this one leaves unmitigated."""
    readings = read_state(state)
    exposed = {name for name, each in readings.items() if each.affected and not each.running}
    running = list_running(state)
    return [each for each in _list_mechanisms() if each.usual and exposed & {*each.lines} and each not in running]


def find(name: str) -> Mechanism:
    return next(each for each in _list_mechanisms() if each.name == name)


def list_added(state: State, baseline: State) -> list[Mechanism]:
    before = list_running(baseline)
    return [each for each in list_running(state) if each not in before]


def place_symbol(symbol: str, added: Collection[Mechanism]) -> Place | None:
    """Place a kernel function. Many mitigations share a path, so only those in `added` are named for it."""
    symbol = _CLONE.sub("", symbol)
    for mechanism in _list_mechanisms():
        if _matches(mechanism.symbols, symbol):
            return Place("", (mechanism.name,))
    for key, path in _data()["paths"].items():
        if _matches(path["symbols"], symbol):
            return Place(path["title"], tuple(each.name for each in added if key in each.paths))
    return None


def _matches(patterns: Collection[str], symbol: str) -> bool:
    return bool(patterns and re.fullmatch("|".join(patterns), symbol))


@cache
def _list_mechanisms() -> list[Mechanism]:
    return [Mechanism(name, **fields) for name, fields in _data()["mechanisms"].items()]


@cache
def _data() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yml"))
