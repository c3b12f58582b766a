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
    """Return the cells below the header, by position and line number. All columns but `values` are categories."""
    first = lines_above + head.line + 1
    below = "".join(text.split("\n", head.line + 1)[head.line + 1 :])
    named = max(position for position, cell in enumerate(head.cells) if cell) + 1
    for number, row in enumerate(head.rows, first + 1):
        # Refuse very long rows first, because pandas is very slow to read thousands of columns.
        if len(row) > named + 100:
            raise _refuse_long_row(number, head)
    # Spreadsheets pad rows with empty cells, up to 16,384 of them.
    if head.separator * 20 in below[:100_000] or _is_padded(below[:100_000], head):
        below = "\n".join(line.rstrip(f"{head.separator} ") for line in below.split("\n"))
    # One spare column, to notice rows with more cells than the header has.
    width = max([named, *map(len, head.rows)]) + 1
    # Start with a dummy row of text. Without it, pandas would read the kernel "6.10" as the number 6.1.
    blanks = head.separator.join("" if position in values else "\x1f" for position in range(width))
    plain = head.separator == "," and decimal != "," and len(values) == 1
    try:
        raw = _load(f"{blanks}\n{below}".encode(), head.separator, values, width, plain)
    except pd.errors.ParserError as error:
        raise _explain_parser_error(str(error), head, first) from None
    raw.index = pd.RangeIndex(first, first + len(raw))
    for position in range(named, width):
        if filled := [label for label in raw[position].cat.categories if label.strip()]:
            raise _refuse_long_row(first + int(raw[position].isin(filled).argmax()), head)
    return raw.iloc[1:]


def _is_padded(start: str, head: Header) -> bool:
    return any(line.count(head.separator) > len(head.cells) for line in start.split("\n"))


def _load(body: bytes, separator: str, values: list[int], width: int, may_be_plain: bool) -> pd.DataFrame:
    """Read the cells. pandas parses plain numbers itself, which is far quicker. Other values stay text."""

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


def _explain_parser_error(message: str, head: Header, first: int) -> InputError:
    if found := re.search(r"in line (\d+), saw", message):
        return _refuse_long_row(int(found[1]) + first - 1, head)
    if found := re.search(r"starting at row (\d+)", message):
        return InputError(f"line {int(found[1]) + first} opens a quote that is never closed", code="unclosed-quote")
    return InputError(f"it is not a CSV file: {message.strip()}", code="not-csv")


def _refuse_long_row(line: int, head: Header) -> InputError:
    return InputError(
        f"line {line} has more cells than the header. Give each column a heading. If a name or a decimal comma "
        f"holds a '{head.separator}', put that cell in double quotes",
        code="too-many-cells",
    )
