"""Split a CSV's text into cells, quickly enough for a million rows."""

import io
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from .header import Header


def read(text: str, head: Header, values: list[int], decimal: str | None, lines_above: int) -> pd.DataFrame:
    """The cells below the header, by position and line number. All but those of `values` are categories."""
    first = lines_above + head.line + 1
    below = "".join(text.split("\n", head.line + 1)[head.line + 1 :])
    named = max(position for position, cell in enumerate(head.cells) if cell) + 1
    for number, row in enumerate(head.rows, first + 1):
        # Rows that are far too long would take pandas a column at a time.
        if len(row) > named + 100:
            raise InputError(_too_many_cells(number, head))
    # Spreadsheets pad rows with empty cells, up to 16,384 of them.
    if head.separator * 20 in below[:100_000] or _is_padded(below[:100_000], head):
        below = "\n".join(line.rstrip(f"{head.separator} ") for line in below.split("\n"))
    # One spare column, to notice rows with more cells than the header has.
    width = max([named, *map(len, head.rows)]) + 1
    # A first row of blanks that pandas takes for text: it would read a kernel "6.10" as the number 6.1.
    blanks = head.separator.join("" if position in values else "\x1f" for position in range(width))
    plain = head.separator == "," and decimal != "," and len(values) == 1
    try:
        raw = _load(f"{blanks}\n{below}".encode(), head.separator, values, width, plain)
    except pd.errors.ParserError as error:
        raise InputError(_parser_problem(str(error), head, first)) from None
    raw.index = pd.RangeIndex(first, first + len(raw))
    for position in range(named, width):
        if filled := [label for label in raw[position].cat.categories if label.strip()]:
            raise InputError(_too_many_cells(first + int(raw[position].isin(filled).argmax()), head))
    return raw.iloc[1:]


def _is_padded(start: str, head: Header) -> bool:
    return any(line.count(head.separator) > len(head.cells) for line in start.split("\n"))


def _load(body: bytes, separator: str, values: list[int], width: int, may_be_plain: bool) -> pd.DataFrame:
    """Plain numbers need no second look, and a million of them must not get one. Other values stay text."""

    def load(value_type: str) -> pd.DataFrame:
        types: Any = dict.fromkeys(range(width), "category") | dict.fromkeys(values, value_type)
        empty: Any = {position: [""] for position in values} if value_type == "float64" else None
        return pd.read_csv(
            io.BytesIO(body),
            sep=separator,
            names=list(range(width)),
            dtype=types,
            keep_default_na=False,
            na_values=empty,
            skip_blank_lines=False,
            skipinitialspace=True,
        )

    if may_be_plain:
        with suppress(ValueError):
            raw = load("float64")
            # pandas also reads True and False as numbers.
            if not np.isin(raw[values[0]].dropna(), (0, 1)).all():
                return raw
    return load("object")


def _parser_problem(message: str, head: Header, first: int) -> str:
    if found := re.search(r"in line (\d+), saw", message):
        return _too_many_cells(int(found[1]) + first - 1, head)
    if found := re.search(r"starting at row (\d+)", message):
        return f"line {int(found[1]) + first} opens a quote that is never closed"
    return f"it is not a CSV file: {message.strip()}"


def _too_many_cells(line: int, head: Header) -> str:
    return (
        f"line {line} has more cells than the header. Give each column a heading. If a name or a decimal comma "
        f"holds a '{head.separator}', put that cell in double quotes"
    )
