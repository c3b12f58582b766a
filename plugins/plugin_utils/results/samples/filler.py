"""Find the rows of a table that are not measurements: blank rows, rules, notes, repeated headers and totals."""

import re
from collections.abc import Callable

import numpy as np
import numpy.typing as npt
import pandas as pd

from ...common import numbers
from ...common.text import some
from . import frame, headings, wide
from .columns import Columns
from .header import Header
from .hints import Hints, normalise_heading

Mask = npt.NDArray[np.bool_]
_OF_A_HOST = ("pool", "cpu")
_RULE = re.compile(r":?-{2,}:?")
_COMMENT = re.compile(r"(#|```).*")
_FOOTNOTE = re.compile(r"[*†].*|(notes?|sources?)\b.*|.*\b(is|are)\b.*", re.IGNORECASE)
_SUBTOTAL = re.compile(rf"(.+) (?:{headings.SUMMARY.pattern})", re.IGNORECASE)


def find_empty_rows(cells: pd.DataFrame) -> Mask:
    """Mark the rows that have no value."""
    empty = np.ones(len(cells), bool)
    for _, column in cells.items():
        empty &= (
            column.isna().to_numpy() if column.dtype == float else _mark_where(column, lambda text: not text.strip())
        )
    return empty


def find(table: pd.DataFrame, cells: pd.DataFrame, columns: Columns, titles: list[str]) -> Mask:
    """Mark blank rows, rules, notes and repeated headers. `titles` are the header's cells."""
    empty = find_empty_rows(cells)
    found, repeated = np.ones(len(table), bool), np.ones(len(table), bool)
    for each in columns.values:
        column = cells[each.position]
        if column.dtype == float:
            found[:] = repeated[:] = False
            continue
        found &= _mark_where(column, lambda text: bool(_RULE.fullmatch(text.strip())))
        title = normalise_heading(titles[each.position])
        repeated &= _mark_where(column, lambda text, title=title: normalise_heading(text) == title)
    for name, (position, *joined) in columns.labels.items():
        tells_apart = name in (*frame.NAMES, "unit", "better", "boot") or frame.is_extra(name)
        if tells_apart and not joined and titles[position] and repeated.any():
            repeated &= _mark_where(
                table[name], lambda text, at=position: normalise_heading(text) == normalise_heading(titles[at])
            )
    for name in (name for name in frame.NAMES if name in table and found.any()):
        found &= _mark_where(table[name], lambda text: not text or bool(_RULE.fullmatch(text)))
    if "config" not in table:
        return found | repeated | empty
    config = table["config"]
    # A config without a value is a missing measurement, unless it reads like a note.
    remark = _mark_where(config, lambda text: not text or bool(_COMMENT.fullmatch(text) or _FOOTNOTE.fullmatch(text)))
    named = sum((table[name] != "").to_numpy().astype(int) for name in frame.NAMES if name in table)
    return found | repeated | (empty & ((config == "").to_numpy() | (remark & (named == 1))))


def read_units_row(table: pd.DataFrame, cells: pd.DataFrame) -> list[str] | None:
    """Return the cells of the first row if it holds units, and None if it holds values."""
    if len(table) < 2 or any(table[name].iloc[0] for name in frame.NAMES if name in table):
        return None
    first = [str(cell).strip() for cell in cells.iloc[0]]
    if any(re.match(r"[+\-−.,]?\d|nan$|inf$", cell) for cell in first):
        return None
    return ["" if cell.lower() in numbers.NO_VALUE else cell.strip("()[]") for cell in first]


def find_titles(table: pd.DataFrame, cells: pd.DataFrame, head: Header) -> Mask:
    """Mark the rows that are the title of a section: they have a name and no values."""
    empty = find_empty_rows(cells)
    if table.columns.empty or not empty.any():
        return np.zeros(len(table), bool)
    first = table.iloc[:, 0]
    found: Mask = empty & (first != "").to_numpy() & ~first.isin(first[~empty]).to_numpy()
    found &= ~_mark_where(first, lambda text: bool(_COMMENT.fullmatch(text)))
    if "config" not in table or not found.any():
        return found
    found &= (table.iloc[:, 1:] == "").all(axis=1).to_numpy()
    if first.name != "config":
        return found
    # A row without a value may just be a config that failed. It is a title only if a header follows it,
    # or if the table starts with such a row.
    named = first[first != ""]
    headed = _mark_where(named, lambda text: text in head.cells)
    opens = found[(first != "").to_numpy()][:1].all() and found.sum() > 1 and not first[found].duplicated().any()
    return found if opens else found & first.index.isin(named.index[:-1][headed[1:]])


def label_sections(first: "pd.Series[str]", is_title: Mask, head: Header) -> "pd.Categorical[str]":
    """Return the title of each row's section. The first title may be above the header."""
    above = head.above[0] if len(head.above) == 1 else ""
    found = first.astype(str).where(is_title).ffill().fillna(above).astype("category")
    # Under the titles Run 1 and Run 2, the rows are trials of one thing.
    return frame.relabel(found, [wide.split_trial_number(title)[0] for title in found.cat.categories])


def fill_down(table: pd.DataFrame, hints: Hints) -> None:
    """Repeat each name down its empty cells. When merged cells are saved as CSV, only their first row has the name."""
    # These describe a host, and may be merged over all rows, wherever their column stands.
    for name in (name for name in _OF_A_HOST if name in table):
        _fill_column(table, name, hints, least=1)
    for name in (name for name in table.columns if name not in _OF_A_HOST):
        is_label = name in frame.NAMES or frame.is_extra(name)
        if not (is_label and _fill_column(table, name, hints, least=2)):
            return


def _fill_column(table: pd.DataFrame, name: str, hints: Hints, least: int) -> bool:
    """Fill a column if it has at least `least` names, and looks like merged cells."""
    starts = np.flatnonzero((table[name] != "").to_numpy())
    sizes = np.diff(starts, append=len(table))
    if len(starts) < least or starts[0] or sizes.min() < 2:
        return False
    labels = table[name].array[starts]
    if name not in _OF_A_HOST and (labels[1:] == labels[:-1]).any():
        return False
    table[name] = labels.repeat(sizes)
    hints.tell(f"an empty cell in the column '{name.partition(':')[2] or name}' was read as the one above it")
    return True


def find_summaries(table: pd.DataFrame, columns: Columns, hints: Hints) -> Mask:
    """Mark the rows that hold a spreadsheet's totals and averages."""
    found, said = np.zeros(len(table), bool), []
    others = frame.list_extra_columns(table)
    names = [name for name in frame.NAMES if name in table]
    for name in (name for name in (*frame.NAMES, "boot", "round", *others) if name in table):
        labels = _find_summary_labels(table[name], name)
        if not labels:
            continue
        rows = table[name].isin(labels).to_numpy().copy()
        rows[:1] = False
        # A summary row appears once. A config named Total has several trials, like any other config.
        keys = list(dict.fromkeys([*names, name, *(each for each in others if each.startswith(frame.STATED))]))
        rows[rows] = ~table.loc[rows, keys].duplicated(keep=False).to_numpy()
        nameless = (table["config"] == "").to_numpy() if "config" in table else np.zeros(len(table), bool)
        if name == "metric" or table[name].isin([*labels, ""]).all():
            # Such a column says which statistic each row is.
            rows &= nameless
        elif name not in ("config", "boot", "round"):
            # A workload may be named sum.
            closing = np.logical_and.accumulate((rows | found)[::-1])[::-1]
            certain = _mark_where(table[name], lambda text: bool(re.search(r"geo.*mean|average|total", text, re.I)))
            rows &= nameless | closing | (certain & (name == "workload" or columns.wide))
        found |= rows
        said += table.loc[rows, name].unique().tolist()
    if said:
        hints.tell(f"left out, as summaries of other rows: {some(said)}")
    return found


def _find_summary_labels(column: "pd.Series[str]", name: str) -> list[str]:
    labels = {label for label in column.cat.categories if label}
    found = {label for label in labels if headings.SUMMARY.fullmatch(label)}
    # Excel names a subtotal after its group.
    found |= {label for label in labels if (part := _SUBTOTAL.fullmatch(label)) and part[1] in labels}
    found |= {label for label in labels if found and headings.EXTREME.fullmatch(label)}
    if name in ("config", "boot"):
        found |= {label for label in labels if headings.COMPARISON.fullmatch(headings.normalise(label))}
    return sorted(found)


def _mark_where(column: "pd.Series[str]", test: Callable[..., bool]) -> Mask:
    """Mark the cells that pass the test. Each distinct text is tested only once."""
    codes, distinct = pd.factorize(column)
    return np.array([test(text) for text in distinct], bool)[codes]
