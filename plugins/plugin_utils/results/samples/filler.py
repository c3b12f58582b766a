"""The rows of a table that are no measurements: gaps, rules, notes, repeated headers, totals and averages."""

import re
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from ...common import numbers
from ...common.text import some
from . import frame, headings, wide
from .columns import Columns
from .header import Header
from .hints import Hints, heading_key

Mask = npt.NDArray[np.bool_]
_RULE = re.compile(r":?-{2,}:?")
_COMMENT = re.compile(r"(#|```).*")
_FOOTNOTE = re.compile(r"[*†].*|(notes?|sources?)\b.*|.*\b(is|are)\b.*", re.IGNORECASE)
_SUBTOTAL = re.compile(rf"(.+) (?:{headings.SUMMARY.pattern})", re.IGNORECASE)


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
    if "config" not in table:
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


def titles(table: pd.DataFrame, cells: pd.DataFrame, head: Header) -> Mask:
    """Rows with a name and no values that are the title of those below them."""
    empty = is_empty(cells)
    if table.columns.empty or not empty.any():
        return np.zeros(len(table), bool)
    first = table.iloc[:, 0]
    found: Mask = empty & (first != "").to_numpy() & ~first.isin(first[~empty]).to_numpy()
    found &= ~_where(first, lambda text: bool(_COMMENT.fullmatch(text)))
    if "config" not in table or not found.any():
        return found
    found &= (table.iloc[:, 1:] == "").all(axis=1).to_numpy()
    if first.name != "config":
        return found
    # A config may merely lack its value. A title has a header below it, or the table starts with one.
    named = first[first != ""]
    headed = _where(named, lambda text: text in head.cells)
    opens = found[(first != "").to_numpy()][:1].all() and found.sum() > 1 and not first[found].duplicated().any()
    return found if opens else found & first.index.isin(named.index[:-1][headed[1:]])


def sections(first: "pd.Series[str]", is_title: Mask, head: Header) -> "pd.Categorical[str]":
    """Each row's title. The first may stand above the header."""
    above = head.above[0] if len(head.above) == 1 else ""
    found = first.astype(str).where(is_title).ffill().fillna(above).astype("category")
    # Under the titles Run 1 and Run 2, the rows are trials of one thing.
    return frame.relabelled(found, [wide.without_trial(title)[0] for title in found.cat.categories])


def fill_down(table: pd.DataFrame, hints: Hints) -> None:
    """Merged cells, saved as CSV, leave each name on the first of its rows."""
    for name in table.columns:
        starts = np.flatnonzero((table[name] != "").to_numpy())
        sizes = np.diff(starts, append=len(table))
        is_label = name in frame.NAMES or name.startswith((frame.STATED, frame.OTHER))
        if not is_label or len(starts) < 2 or starts[0] or sizes.min() < 2:
            return
        labels = table[name].array[starts]
        if (labels[1:] == labels[:-1]).any():
            return
        table[name] = labels.repeat(sizes)
        hints.tell(f"an empty cell in the column '{name.partition(':')[2] or name}' was read as the one above it")


def find_summaries(table: pd.DataFrame, columns: Columns, hints: Hints) -> Mask:
    """A spreadsheet's totals and averages."""
    found, said = np.zeros(len(table), bool), []
    others = [name for name in table.columns if name.startswith((frame.STATED, frame.OTHER))]
    names = [name for name in frame.NAMES if name in table]
    for name in (name for name in (*frame.NAMES, "boot", "round", *others) if name in table):
        labels = _summary_labels(table[name], name)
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


def _summary_labels(column: "pd.Series[str]", name: str) -> list[str]:
    labels = {label for label in column.cat.categories if label}
    found = {label for label in labels if headings.SUMMARY.fullmatch(label)}
    # Excel names a subtotal after its group.
    found |= {label for label in labels if (part := _SUBTOTAL.fullmatch(label)) and part[1] in labels}
    found |= {label for label in labels if found and headings.EXTREME.fullmatch(label)}
    if name in ("config", "boot"):
        found |= {label for label in labels if headings.COMPARISON.fullmatch(headings.words(label))}
    return sorted(found)


def _where(column: "pd.Series[str]", test: Any) -> Mask:
    """Test each distinct text once."""
    codes, distinct = pd.factorize(column)
    return np.array([test(text) for text in distinct], bool)[codes]
