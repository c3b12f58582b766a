"""A frame as JSON's records."""

from typing import Any

import pandas as pd


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """What is unknown is null."""
    columns = [table[name].astype(object).where(table[name].notna(), None).tolist() for name in table]
    return [
        {name: None if value == "" else value for name, value in zip(table.columns, row, strict=True)}
        for row in zip(*columns, strict=True)
    ]
