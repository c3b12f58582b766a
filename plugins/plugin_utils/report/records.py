"""Frames as lists of rows, for tables and for JSON."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

Row = dict[str, Any]


def rows_of(frame: pd.DataFrame) -> list[Row]:
    """Several times quicker than `to_dict("records")`, which a large fleet's report would notice."""
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*(frame[name].tolist() for name in names), strict=True)]


def for_json(fields: Mapping[str, Any]) -> Row:
    """What is unknown or empty is null."""
    return {name: None if _is_unknown(value) else value for name, value in fields.items()}


def records(frame: pd.DataFrame) -> list[Row]:
    return [for_json(row) for row in rows_of(frame)]


def _is_unknown(value: object) -> bool:
    return value is pd.NA or value == "" or (isinstance(value, float) and math.isnan(value))
