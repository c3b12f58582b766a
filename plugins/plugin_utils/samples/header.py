"""Find a CSV's header among the lines that people put above it, and understand its headings."""

import csv
import re
from dataclasses import dataclass

from ..model.errors import InputError
from ..model.metric import direction_of_heading, direction_of_unit
from .frame import COLUMNS, RARE

SEPARATORS = (",", ";", "\t", "|")
MAX_LINES_ABOVE = 100
_ALIASES = {
    "configuration": "config",
    "config_name": "config",
    "hostname": "host",
    "host_name": "host",
    "benchmark": "workload",
    "test": "workload",
    "direction": "better",
    "trial": "boot",
    "command_line": "cmdline",
    "result": "value",
}
_BRACKETED = re.compile(r"\s*[(\[]([^)\]]*)[)\]]")
_DERIVED = re.compile(r"overhead|change|%|date|stamp|\bnotes?\b|comment", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    # Counted from 0.
    line: int
    separator: str
    cells: list[str]
    # From each of our columns to its position.
    positions: dict[str, int]

    @property
    def value_heading(self) -> str:
        return self.cells[self.positions["value"]]

    @property
    def metric(self) -> str:
        """`Compile Time (s)` names a metric, and a unit."""
        name = _BRACKETED.sub("", self.value_heading).strip()
        return "value" if _column(name) == "value" else name

    @property
    def unit(self) -> str:
        inside = [text.strip() for text in _BRACKETED.findall(self.value_heading) if "better" not in text.lower()]
        words = re.split(r"[\s_]+", self.value_heading)
        if inside:
            return str(inside[0])
        return words[-1] if len(words) > 1 and direction_of_unit(words[-1]) else ""


def find(lines: list[str]) -> Header:
    nearest = None
    for number, line in enumerate(lines[:MAX_LINES_ABOVE]):
        for separator in SEPARATORS:
            cells = split(line, separator)
            if len(cells) > 1 and "config" in map(_column, cells):
                positions = _positions(cells)
                if "value" in positions:
                    return Header(number, separator, cells, positions)
                nearest = nearest or cells
    if nearest:
        raise InputError(f"none of its columns ({', '.join(nearest)}) is the value. Name that column 'value'")
    first = next((line.strip() for line in lines if line.strip()), None)
    if first is None:
        raise InputError("it is empty")
    raise InputError(
        f"it has no header with the columns 'config' and 'value'; it starts with '{first[:80]}'. "
        "Give each measurement a row, under a header such as: config,value,unit. "
        "Another tool's results go through `sidelab import` first"
    )


def split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [" ".join(cell.replace("\ufeff", "").split()) for cell in cells]


def _column(heading: str) -> str | None:
    key = re.sub(r"[\s-]+", "_", _BRACKETED.sub("", heading).strip("#*:' ").lower())
    for spelling in (key, key.removesuffix("s")):
        name = _ALIASES.get(spelling, spelling)
        if name in COLUMNS:
            return name
    return None


def _positions(cells: list[str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    # A column's own name outranks another that merely means the same.
    exact = {cell.lower() for cell in cells}
    for position, cell in enumerate(cells):
        name = _column(cell)
        if name is None or (name in exact and cell.lower() != name):
            continue
        if name in positions:
            raise InputError(f"its columns '{cells[positions[name]]}' and '{cell}' both give the {name}. Keep one")
        positions[name] = position
    if "value" not in positions:
        others = [at for at, cell in enumerate(cells) if cell and not _column(cell) and not _DERIVED.search(cell)]
        measured = [at for at in others if _sounds_measured(cells[at])] or others
        if len(measured) == 1:
            positions["value"] = measured[0]
    # These are everyday words, which may as well head the values themselves.
    for position, cell in enumerate(cells):
        if cell.lower() in RARE and position != positions.get("value"):
            positions.setdefault(cell.lower(), position)
    return positions


def _sounds_measured(heading: str) -> bool:
    return bool(direction_of_heading(heading) or direction_of_unit(heading) or _BRACKETED.search(heading))
