"""CSV files that open in a spreadsheet as text, never as formulas."""

from pathlib import Path

import pandas as pd

from ..model.text import one_line
from . import frame

# The apostrophe too, so that reading can tell ours from a name's own.
_STARTS_A_FORMULA = ("=", "+", "-", "@", "''", "'=", "'+", "'-", "'@")


def as_text(label: str) -> str:
    label = one_line(label).strip()
    return f"'{label}" if label.startswith(_STARTS_A_FORMULA) else label


def write_table(table: pd.DataFrame, path: Path) -> None:
    safe = table.copy(deep=False)
    for name in table.columns:
        if not pd.api.types.is_numeric_dtype(table[name]):
            column = table[name] if table[name].dtype == "category" else table[name].fillna("").astype("category")
            safe[name] = frame.relabelled(column, [as_text(label) for label in column.cat.categories])
    # Excel reads UTF-8 as such only after a byte-order mark, which trips other readers: only where needed.
    texts = (safe[name].cat.categories for name in safe if safe[name].dtype == "category")
    plain = all(label.isascii() for labels in texts for label in labels)
    safe.to_csv(path, index=False, encoding="utf-8" if plain else "utf-8-sig", lineterminator="\n")


def write_samples(samples: pd.DataFrame, path: Path) -> None:
    def has_content(name: str) -> bool:
        return bool((samples[name].notna() if name in frame.NUMERIC else samples[name] != "").any())

    table = samples[[name for name in frame.COLUMNS if name in frame.CORE or has_content(name)]]
    write_table(table.assign(round=table["round"].astype("Int64")), path)
