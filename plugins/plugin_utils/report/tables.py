"""Tables of plain text that any format can show, and the conversion of frames to rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

# What a column holds decides how it is aligned, and whether it may be folded.
TEXT, NUMBER, PROSE, SETTINGS = "text", "number", "prose", "settings"

Row = dict[str, Any]


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    kind: str = TEXT


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    notes: Sequence[str] = ()
    # The analysis's row behind each line, where there is one.
    rows: list[Row] = field(default_factory=list)
    # The pool that it is about, if it is about only one.
    pool: str = ""

    @property
    def lines(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def list_rows(frame: pd.DataFrame) -> list[Row]:
    """Convert a frame to rows. This is several times quicker than `to_dict("records")`."""
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*(frame[name].tolist() for name in names), strict=True)]


def blank_unknowns(fields: Mapping[str, Any]) -> Row:
    """Replace unknown and empty values with None, which is null in JSON."""
    return {name: None if _is_unknown(value) else value for name, value in fields.items()}


def list_json_rows(frame: pd.DataFrame) -> list[Row]:
    return [blank_unknowns(row) for row in list_rows(frame)]


def _is_unknown(value: object) -> bool:
    return value is pd.NA or value == "" or (isinstance(value, float) and math.isnan(value))
