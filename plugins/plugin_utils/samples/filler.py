"""The rows of a table that are no measurements: gaps, rules, notes, repeated headers, totals and averages."""

import re
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from ..model import numbers
from ..model.text import some
from . import frame, headings
from .columns import Columns
from .hints import Hints, heading_key

Mask = npt.NDArray[np.bool_]
_RULE = re.compile(r":?-{2,}:?")
_COMMENT = re.compile(r"(#|```).*")
_FOOTNOTE = re.compile(r"[*†].*|(notes?|sources?)\b.*|.*\b(is|are)\b.*", re.IGNORECASE)
_SUBTOTAL = re.compile(rf"(.+) (?:{headings.SUMMARY.pattern})", re.IGNORECASE)
# Beside a total or an average these are summaries too. Alone, Max may well be a config.
_EXTREME = re.compile(r"(min|max|minimum|maximum|count):?", re.IGNORECASE)


def is_empty(cells: pd.DataFrame) -> Mask:
    """Which rows have no value."""
    empty = np.ones(len(cells), bool)
    for _, column in cells.items():
        empty &= column.isna().to_numpy() if column.dtype == float else _where(column, lambda text: not text.strip())
    return empty


def find(table: pd.DataFrame, cells: pd.DataFrame, columns: Columns, titles: list[str]) -> Mask:
    """Gaps, rules, notes and repeated headers. `titles` are the header's cells."""
    empty = is_empty(cells)
    found, repeated = np.ones(len(table), bool), np.ones(len(table), bool)
    for each in columns.values:
        column = cells[each.position]
        if column.dtype == float:
            found[:] = repeated[:] = False
            continue
        found &= _where(column, lambda text: bool(_RULE.fullmatch(text.strip())))
        title = heading_key(titles[each.position])
        repeated &= _where(column, lambda text, title=title: heading_key(text) == title)
    for name, (position, *joined) in columns.labels.items():
        tells_apart = name in (*frame.NAMES, "unit", "better", "boot") or name.startswith((frame.STATED, frame.OTHER))
        if tells_apart and not joined and titles[position] and repeated.any():
            repeated &= _where(table[name], lambda text, at=position: heading_key(text) == heading_key(titles[at]))
    for name in (name for name in frame.NAMES if name in table and found.any()):
        found &= _where(table[name], lambda text: not text or bool(_RULE.fullmatch(text)))
    if columns.wide:
        return found | repeated | empty
    config = table["config"]
    # A config without a value is a missing measurement, unless it reads like a note.
    remark = _where(config, lambda text: not text or bool(_COMMENT.fullmatch(text) or _FOOTNOTE.fullmatch(text)))
    named = sum((table[name] != "").to_numpy().astype(int) for name in frame.NAMES if name in table)
    return found | repeated | (empty & ((config == "").to_numpy() | (remark & (named == 1))))


def units_below_header(table: pd.DataFrame, cells: pd.DataFrame) -> list[str] | None:
    """The cells of a first row that gives units, not values."""
    if len(table) < 2 or any(table[name].iloc[0] for name in frame.NAMES if name in table):
        return None
    first = [str(cell).strip() for cell in cells.iloc[0]]
    if any(re.match(r"[+\-−.,]?\d|nan$|inf$", cell) for cell in first):
        return None
    return ["" if cell.lower() in numbers.NO_VALUE else cell.strip("()[]") for cell in first]


def sections(table: pd.DataFrame, cells: pd.DataFrame) -> "pd.Categorical[str] | None":
    """In a wide table, a row with a name and no values is the title of those below it."""
    if table.columns.empty:
        return None
    first, empty = table.iloc[:, 0], is_empty(cells)
    is_title = empty & (first != "").to_numpy() & ~first.isin(first[~empty]).to_numpy()
    is_title &= ~_where(first, lambda text: bool(_COMMENT.fullmatch(text)))
    return pd.Categorical(first.astype(str).where(is_title).ffill().fillna("")) if is_title.any() else None


def find_summaries(table: pd.DataFrame, columns: Columns, hints: Hints) -> Mask:
    """A spreadsheet's totals and averages."""
    found, said = np.zeros(len(table), bool), []
    others = [name for name in table.columns if name.startswith((frame.STATED, frame.OTHER))]
    names = [name for name in frame.NAMES if name in table]
    for name in (name for name in (*frame.NAMES, "boot", "round", *others) if name in table):
        labels = _summary_labels(table[name])
        if not labels:
            continue
        rows = table[name].isin(labels).to_numpy().copy()
        rows[:1] = False
        # A summary comes once. A config named Total has its trials like any other.
        keys = list(dict.fromkeys([*names, name, *(each for each in others if each.startswith(frame.STATED))]))
        rows[rows] = ~table.loc[rows, keys].duplicated(keep=False).to_numpy()
        nameless = (table["config"] == "").to_numpy() if "config" in table else np.zeros(len(table), bool)
        if name == "metric" or table[name].isin([*labels, ""]).all():
            # Such a column says which statistic each row is.
            rows &= nameless
        elif name not in ("config", "boot", "round"):
            # A workload may be named sum.
            closing = np.logical_and.accumulate((rows | found)[::-1])[::-1]
            certain = _where(table[name], lambda text: bool(re.search(r"geo.*mean|average|total", text, re.I)))
            rows &= nameless | closing | (certain & (name == "workload" or columns.wide))
        found |= rows
        said += table.loc[rows, name].unique().tolist()
    if said:
        hints.tell(f"left out, as summaries of other rows: {some(said)}")
    return found


def _summary_labels(column: "pd.Series[str]") -> list[str]:
    labels = {label for label in column.cat.categories if label}
    found = {label for label in labels if headings.SUMMARY.fullmatch(label)}
    # Excel names a subtotal after its group.
    found |= {label for label in labels if (part := _SUBTOTAL.fullmatch(label)) and part[1] in labels}
    found |= {label for label in labels if found and _EXTREME.fullmatch(label)}
    return sorted(found)


def _where(column: "pd.Series[str]", test: Any) -> Mask:
    """Test each distinct text once."""
    codes, distinct = pd.factorize(column)
    return np.array([test(text) for text in distinct], bool)[codes]
