"""Find a table's header among the lines that people put above it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ...common import numbers
from ...common.errors import InputError
from ...common.metric import parse_unit_direction
from ...common.text import narrow, some
from . import headings, notation
from .hints import Hints, normalise_heading

SEPARATORS = (",", ";", "\t", "|")
MAX_LINES_ABOVE = 100
MAX_COLUMNS = 1000
# How many lines below the header show what its columns hold.
LINES_BELOW = 200
_NUMBER = re.compile(r"['+\-−]?[.,]?\d[\d.,'’ ]*([eE][+-]?\d+)?\s*[A-Za-zµμ/%]*( ?\(?(±|\+/-).*)?")
_WHEN = re.compile(r"time|clock|when|at|(start|end|begin|finish)\w*( .*)?|.*\b(date|timestamp|of day)\b.*")
# Excel gives such headings to the empty columns of a table that was made from whole rows.
UNUSED_HEADING = re.compile(r"(Column ?\d+)?")


class NoTableError(InputError):
    """Nothing in the text looks like a header."""


@dataclass(frozen=True)
class Header:
    # Counted from 0.
    line: int
    separator: str
    cells: list[str]
    # The first rows below the header.
    rows: list[list[str]]
    # The row right above the header.
    above: list[str]

    def group(self, position: int) -> str:
        """Return the heading above a column, if its own heading is repeated. Otherwise return an empty string."""
        if self.cells.count(self.cells[position]) == 1 or sum(map(bool, self.above)) < 2:
            return ""
        return next(filter(None, reversed(self.above[: position + 1])), "")

    def filled(self, position: int) -> list[str]:
        """Return the cells of a column that are not empty, from the first rows."""
        cells = (row[position] for row in self.rows if position < len(row) and row[: len(self.cells)] != self.cells)
        return [cell for cell in cells if cell.strip("-:") and cell.lower() not in numbers.NO_VALUE]

    def is_numeric(self, position: int) -> bool:
        cells = self.filled(position)
        # Such a column may hold the time of day.
        clocks = not _WHEN.fullmatch(headings.normalise(self.cells[position]))
        found = sum(_is_number(cell) and (clocks or ":" not in cell) for cell in cells)
        return found > 0 and 2 * found >= len(cells)

    def name(self, position: int) -> str:
        """Return the name by which messages and --column refer to a column."""
        return self.cells[position] or f"column {position + 1}"


def list_headings(cells: list[str]) -> str:
    """List a header's cells for a message."""
    return some([cell for cell in cells if cell], 12)


def _is_number(cell: str) -> bool:
    text = notation.strip_decoration(cell)
    return (
        bool(_NUMBER.fullmatch(text) or notation.UNCLEAR_CLOCK.fullmatch(text))
        or notation.parse_duration(text) is not None
    )


def find(text: str, hints: Hints) -> Header:
    most = MAX_LINES_ABOVE + LINES_BELOW
    lines = text[:4_000_000].split("\n", most)[:most]
    candidates = list(_list_candidates(lines))
    # A title may hold the word config too, but has no numbers right below it.
    named = [each for each in candidates if _names_config(each[2], hints)]
    found = next((each for each in named if _has_numbers_below(lines, *each, least=1)), None)
    found = found or next(iter(named), None)
    # A table with a column for each config has no heading `config`. Take any row that has numbers below it.
    found = found or next((each for each in candidates if _is_header_of_numbers(lines, *each, hints)), None)
    if found is None:
        raise _refuse_text(lines, candidates)
    number, separator, cells = found
    if len(cells) > MAX_COLUMNS:
        raise InputError(
            f"it has {len(cells):,} columns, and the limit is {MAX_COLUMNS:,}. Delete those not needed",
            code="too-many-columns",
        )
    rows = [split(line, separator) for line in lines[number + 1 :]]
    return Header(number, separator, cells, rows, split(lines[number - 1], separator) if number else [])


def _names_config(cells: list[str], hints: Hints) -> bool:
    chosen = hints.headings("config")
    return any(
        normalise_heading(cell) in chosen or headings.match_column(cell) == "config"
        for cell in cells[: MAX_COLUMNS + 1]
    )


def split(line: str, separator: str) -> list[str]:
    """Split a line into cells, and drop the empty ones at its end."""
    try:
        cells = next(csv.reader([line.rstrip(f"{separator} ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    cells = [" ".join(narrow(cell).replace("\ufeff", "").split()) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _list_candidates(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(lines[:MAX_LINES_ABOVE]):
        splits = {separator: split(line, separator) for separator in SEPARATORS if separator in line}
        for separator, cells in sorted(splits.items(), key=lambda item: -len(item[1])):
            while len(cells) > MAX_COLUMNS and UNUSED_HEADING.fullmatch(cells[-1]):
                cells.pop()
            if sum(map(bool, cells)) > 1:
                yield number, separator, cells


def _is_header_of_numbers(lines: list[str], number: int, separator: str, cells: list[str], hints: Hints) -> bool:
    chosen = {normalise_heading(heading) for _, heading in hints.columns}
    known = any(headings.match_column(cell) or normalise_heading(cell) in chosen for cell in cells[:MAX_COLUMNS])
    # Configs may be named 4.14 and 4.15, but so may the values of a table without a header.
    if not known and cells[0] and any(numbers.parse(cell.replace(",", "."), ".") is not None for cell in cells):
        return False
    return _has_numbers_below(lines, number, separator, cells, least=1 if known or len(cells) == 2 else 2)


def _has_numbers_below(lines: list[str], number: int, separator: str, cells: list[str], least: int) -> bool:
    rows = (split(line, separator) for line in lines[number + 1 :] if line.strip(f"{separator} "))
    for row in islice(rows, 5):
        below = [cell for cell, heading in zip(row, cells, strict=False) if heading and cell.strip("-:")]
        found = sum(_is_number(cell) or cell.lower() in numbers.NO_VALUE for cell in below)
        if found:
            return (found >= least or len(row) < len(cells)) and (least == 1 or len(row) <= len(cells))
        # Rules, units and section titles may come before the numbers. A second header may not.
        texts = [cell for cell in row if cell.strip("-:")]
        if len(texts) > 1 and (
            not all(parse_unit_direction(cell.strip("()[]")) for cell in texts[1:]) or _has_repeated_units(texts)
        ):
            return False
    return False


def _has_repeated_units(texts: list[str]) -> bool:
    """Tell whether a row repeats its first half, as the units tps, ms, tps, ms do under two groups."""
    return 1 < len(set(texts)) < len(texts) and texts[: len(texts) // 2] == texts[len(texts) // 2 :]


def _refuse_text(lines: list[str], candidates: list[tuple[int, str, list[str]]]) -> NoTableError:
    first = next((line.strip() for line in lines if line.strip(",;\t| ")), None)
    if first is None:
        return NoTableError("it is empty", code="empty")
    for _, _, cells in candidates:
        if any(map(headings.match_column, cells[:MAX_COLUMNS])):
            return NoTableError(f"it has no values below its header ({list_headings(cells)})", code="no-values")
    return NoTableError(
        f"it has no header with the columns 'config' and 'value'; it starts with '{first[:80]}'. "
        "Give each measurement a row, under a header such as: config,value,unit. "
        "Convert another tool's results with `sidelab import` first",
        code="no-header",
    )
