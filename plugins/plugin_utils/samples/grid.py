"""Split a CSV's text into cells, quickly enough for a million rows."""

import io
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..model.errors import InputError
from . import header
from .header import Header

# How far below the header to look for the widest row.
_LINES_BELOW = 200


def read(text: str, decimal: str | None) -> tuple[Header, pd.DataFrame]:
    """The header, and the cells below it under our column names, indexed by line number."""
    most = header.MAX_LINES_ABOVE + _LINES_BELOW
    top = text[:2_000_000].split("\n", most)[:most]
    head = header.find(top)
    # One spare column, to notice rows with more cells than the header has.
    width = max(len(header.split(line, head.separator)) for line in top[head.line :]) + 1
    start = sum(len(line) + 1 for line in top[: head.line + 1])
    # A first row of blanks that pandas takes for text: it would read a kernel "6.10" as the number 6.1.
    blanks = head.separator.join("" if position == head.positions["value"] else "\x1f" for position in range(width))
    try:
        raw = _load(f"{blanks}\n{text[start:]}".encode(), head, width, head.separator == "," and decimal != ",")
    except pd.errors.ParserError as error:
        raise InputError(_parser_problem(str(error), head)) from None
    raw.index = pd.RangeIndex(head.line + 1, head.line + 1 + len(raw))
    _refuse_overflow(raw, head)
    table = pd.DataFrame({name: raw[position] for name, position in head.positions.items()})
    return head, table.iloc[1:].copy(deep=False)


def _load(body: bytes, head: Header, width: int, may_be_plain: bool) -> pd.DataFrame:
    """Plain numbers need no second look, and a million of them must not get one. Other values stay text."""
    at_value = head.positions["value"]

    def load(value_type: str) -> pd.DataFrame:
        types: Any = dict.fromkeys(range(width), "category") | {at_value: value_type}
        empty: Any = {at_value: [""]} if value_type == "float64" else None
        return pd.read_csv(
            io.BytesIO(body),
            sep=head.separator,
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
            if not np.isin(raw[at_value].dropna(), (0, 1)).all():
                return raw
    return load("object")


def _parser_problem(message: str, head: Header) -> str:
    if found := re.search(r"in line (\d+), saw", message):
        return _too_many_cells(int(found[1]) + head.line, head)
    if found := re.search(r"starting at row (\d+)", message):
        return f"line {int(found[1]) + head.line + 1} opens a quote that is never closed"
    return f"it is not a CSV file: {message.strip()}"


def _too_many_cells(line: int, head: Header) -> str:
    return (
        f"line {line} has more cells than the header. If a name or a decimal comma holds a "
        f"'{head.separator}', put that cell in double quotes"
    )


def _refuse_overflow(raw: pd.DataFrame, head: Header) -> None:
    named = max(position for position, cell in enumerate(head.cells) if cell) + 1
    for position in range(named, raw.shape[1]):
        filled = [label for label in raw[position].cat.categories if label.strip()]
        if filled:
            raise InputError(_too_many_cells(raw[position].isin(filled).idxmax(), head))  # type: ignore[arg-type]
