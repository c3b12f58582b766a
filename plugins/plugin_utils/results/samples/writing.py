"""Write CSV files in which a spreadsheet reads every name as text, never as a formula."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import pandas as pd

from ...common.text import one_line
from . import frame

# A name that starts with an apostrophe may need a second one, because reading removes the first.
_STARTS_A_FORMULA = ("=", "+", "-", "@", "''", "'=", "'+", "'-", "'@")


def escape_formula(label: str) -> str:
    label = one_line(label).strip()
    return f"'{label}" if label.startswith(_STARTS_A_FORMULA) else label


def write_table(table: pd.DataFrame, path: Path) -> None:
    safe = table.copy(deep=False)
    for name in table.columns:
        if not pd.api.types.is_numeric_dtype(table[name]):
            column = table[name] if table[name].dtype == "category" else table[name].fillna("").astype("category")
            safe[name] = frame.relabel(column, [escape_formula(label) for label in column.cat.categories])
    # Excel needs a byte-order mark to read UTF-8, but the mark confuses other readers. Add it only if needed.
    texts = (safe[name].cat.categories for name in safe if safe[name].dtype == "category")
    plain = all(label.isascii() for labels in texts for label in labels)
    safe.to_csv(path, index=False, encoding="utf-8" if plain else "utf-8-sig", lineterminator="\n")


def write_rows(rows: Iterable[Mapping[str, object]], columns: Sequence[str], file: TextIO) -> None:
    def cell(value: object) -> str:
        return escape_formula(value) if isinstance(value, str) else f"{value:.15g}"

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([cell(row.get(name, "")) for name in columns] for row in rows)


def write_samples(samples: pd.DataFrame, path: Path) -> None:
    def has_content(name: str) -> bool:
        return bool((samples[name] != "" if samples[name].dtype == "category" else samples[name].notna()).any())

    table = samples[[name for name in samples.columns if name in frame.CORE or has_content(name)]]
    counts = [
        name for name in ("tick", "runs", "first_rounds", "max_rounds") if name in table and _is_whole(table[name])
    ]
    write_table(table.assign(**{name: table[name].astype("Int64") for name in ("round", *counts)}), path)


def _is_whole(column: "pd.Series[float]") -> bool:
    known = column.dropna()
    return bool((known.between(0, 1e9) & (known % 1 == 0)).all())
