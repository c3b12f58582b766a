"""Read a table of samples, from a CSV or a workbook, as people save or type it."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, located
from ...common.metric import HIGHER
from ...common.text import decode, read_bytes
from . import cells, columns, filler, frame, grid, header, headings, machines, names, parameters, scales, wide, workbook
from .columns import Columns
from .frame import OTHER, STATED
from .header import Header
from .hints import Hints

MAX_MIB = 1024
MAX_TABLES = 1000
_TRUE = ("yes", "y", "true", "1", "x")
_MACHINE = re.compile("|".join(machines.KINDS))
_STATE = re.compile(r"s[0-9a-f]{12}")


def read(path: Path, hints: Hints | None = None) -> pd.DataFrame:
    """Read one file. Its parameters stay as columns, because `parameters.separate` needs all files at once."""
    given = hints or Hints()
    source = {"file": str(path).removesuffix(path.suffix)}
    hints = replace(given, source=source, tell=lambda note: given.tell(f"{path}: {note}"))
    with located(str(path)):
        data = read_bytes(path, MAX_MIB)
        if workbook.recognises(data):
            return _parse_sheets(workbook.read(data, hints.sheet, hints.decimal), hints)
        text = decode(data)
        del data
        return parse(text, hints)


def parse(text: str, hints: Hints) -> pd.DataFrame:
    head = header.find(text, hints)
    try:
        return _parse_table(text, head, hints, 0)
    except InputError:
        # The file may hold several tables with different columns. Looking for them is slow, so it is done only now.
        parts = _split_tables(text, head, hints)
        if len(parts) == 1:
            raise
    hints = replace(hints, several_tables=True)
    return frame.concatenate([_parse_table(part, header.find(part, hints), hints, above) for above, part in parts])


def _parse_sheets(sheets: dict[str, str], hints: Hints) -> pd.DataFrame:
    """Read every sheet that holds a table. Leave out the others, such as a cover sheet."""
    tables = []
    absent: dict[str, InputError] = {}
    several = hints.several_tables or len(sheets) > 1
    for title, text in sheets.items():
        with located(f"sheet '{title}'" + (" (to read another alone, pass --sheet)" if len(sheets) > 1 else "")):
            try:
                table = parse(text, replace(hints, several_tables=several, source={**hints.source, "sheet": title}))
            except header.NoTableError as error:
                if text.strip():
                    absent[title] = error
                continue
        tables.append(table.assign(**{f"{STATED}sheet": frame.repeat_label(title, len(table))}))
    for title, problem in absent.items():
        if not tables:
            raise InputError(f"sheet '{title}': {problem}", code=problem.code)
        hints.tell(f"sheet '{title}' has no table, and was left out")
    if not tables:
        raise InputError("it is empty", code="empty")
    return frame.concatenate(tables) if len(tables) > 1 else tables[0].drop(columns=f"{STATED}sheet")


def _split_tables(text: str, head: Header, hints: Hints) -> list[tuple[int, str]]:
    """Split the text at each header that differs from the one before. Return each part with its line offset."""
    titles = "|".join(["config", "configuration", *map(re.escape, hints.headings("config"))])
    starts, current, end = [0], head.cells, -1
    for found in re.finditer(rf"(?<![^,;\t|\n\" \ufeff])(?:{titles})[\" ]*(?![^,;\t|\n])", text, re.IGNORECASE):
        if found.start() < end:
            continue
        start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.end())
        line = text[start:end] if end >= 0 else ""
        row = max((header.split(line, separator) for separator in header.SEPARATORS), key=len)
        is_header = len(row) > 1 and not any(re.match(r"[+-]?\.?\d", cell) for cell in row)
        if is_header and row != current and (len(starts) > 1 or text.count("\n", 0, start) > head.line):
            starts.append(start)
            current = row
        if end < 0 or len(starts) > MAX_TABLES:
            break
    parts = [text[start:stop] for start, stop in pairwise([*starts, len(text)])]
    return list(zip(np.cumsum([0, *(part.count("\n") for part in parts)]).tolist(), parts, strict=False))


def _parse_table(text: str, head: Header, hints: Hints, lines_above: int) -> pd.DataFrame:
    roles = columns.assign(head, hints)
    raw = grid.read(text, head, [each.position for each in roles.values], hints.decimal, lines_above)
    table = pd.DataFrame(index=raw.index)
    for name, positions in sorted(roles.labels.items(), key=lambda item: item[1]):
        table[name] = frame.join_labels([names.tidy(raw[position], name) for position in positions])
    table, values = _keep_measurements(table, raw[[each.position for each in roles.values]], head, roles, hints)
    filler.fill_down(table, hints)
    if roles.config:
        own = [table["config"].array] if "config" in table else []
        table["config"] = frame.join_labels([frame.repeat_label(roles.config, len(table)), *own])
    _take_swept_values(table, values, roles)
    table = wide.stack(table, values[[each.position for each in roles.values]], roles.values)
    _require_names(table)
    _take_foreign_labels(table)
    if not names.is_from_run(table):
        for name in sorted((name for name in table if name in frame.NAMES), key=lambda name: name != "config"):
            table[name] = names.merge_spellings(table, name, hints)
        _take_kernels_as_configs(table)
    _parse_numbers(table, head, hints)
    if not table["value"].notna().any():
        raise InputError("it has a header but no values", code="no-values")
    _fill_in(table, roles, hints)
    scales.fill_in(table, roles.values, "\n".join(text[:10_000].split("\n")[: head.line]), hints)
    return frame.complete(table)


def _keep_measurements(
    table: pd.DataFrame, values: pd.DataFrame, head: Header, roles: Columns, hints: Hints
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Drop the rows that are not measurements."""

    def without(rows: filler.Mask) -> tuple[pd.DataFrame, pd.DataFrame]:
        return (table[~rows].copy(), values[~rows]) if rows.any() else (table, values)

    if (titles := filler.find_titles(table, values, head)).any():
        table[f"{STATED}section"] = filler.label_sections(table.iloc[:, 0], titles, head)
        table, values = without(titles)
    table, values = without(filler.find(table, values, roles, head.cells))
    if not table.columns.empty and (units := filler.read_units_row(table, values)):
        roles.values = [replace(each, unit=each.unit or unit) for each, unit in zip(roles.values, units, strict=True)]
        table, values = without(np.arange(len(table)) == 0)
    if not names.is_from_run(table) and "digest" not in table:
        table, values = without(filler.find_summaries(table, roles, hints))
    return table, values


def _take_swept_values(table: pd.DataFrame, values: pd.DataFrame, roles: Columns) -> None:
    """Treat a column such as `rate (req/s)` as a parameter if every config has exactly the same rates."""
    if "config" not in table or len(roles.values) < 2:
        return
    for each in list(roles.values):
        column = values[each.position].str.strip()
        found = {frozenset(rows) for _, rows in column.groupby(table["config"], observed=True)}
        swept = len(found) == 1 and len(found.pop() - {"", "0"}) > 1 and table["config"].nunique() > 1
        is_rate = headings.find_direction(each.heading) == HIGHER and not each.boot
        if swept and len(roles.values) > 1 and is_rate and column.str.isdecimal().all():
            table[STATED + each.heading] = pd.Categorical(column)
            roles.values.remove(each)


def _require_names(table: pd.DataFrame) -> None:
    for name in frame.NAMES:
        # A column that is completely empty counts as absent.
        if name in table and (empty := table[name] == "").any():
            if name == "config" or not empty.all():
                raise InputError(f"line {empty.idxmax()} has no {name}. Fill it in on every row", code="missing-name")
            del table[name]


def _take_foreign_labels(table: pd.DataFrame) -> None:
    """Rename a user's column that has the name of a samples column, such as `state`, but another meaning."""
    ours = {"state": _STATE.fullmatch, "machine": _MACHINE.fullmatch, "digest": frame.TRIAL_TOKEN.fullmatch}
    for name, is_ours in ours.items():
        if name in table and not all(is_ours(label) for label in table[name].unique() if label):
            table["host" if name == "machine" and "host" not in table else OTHER + name] = table.pop(name)
    for name in ("primary", "control"):
        if name in table:
            labels = table[name].cat.categories
            marks = [label and (frame.YES if label.lower() in _TRUE else frame.NO) for label in labels]
            table[name] = frame.relabel(table[name], marks)


def _take_kernels_as_configs(table: pd.DataFrame) -> None:
    """Compare the kernels with each other if each has one config. Otherwise each kernel has its own baseline."""
    if "kernel" in table:
        pairs = table[[name for name in ("host", "kernel", "config") if name in table]].drop_duplicates()
        several = len(pairs) > (pairs["host"].nunique() if "host" in pairs else 1)
        if several and not any(pairs.drop(columns=name).duplicated().any() for name in ("kernel", "config")):
            table[f"{STATED}kernel"] = table.pop("kernel")


def _parse_numbers(table: pd.DataFrame, head: Header, hints: Hints) -> None:
    for name in ("value", *frame.NOISE):
        if name not in table or table[name].dtype == float:
            continue
        try:
            parsed, units = cells.parse(table[name], head.separator, hints)
        except cells.CellError as error:
            raise InputError(
                f"line {(table[name] == error.text).idxmax()}: the {name} {error}", code=error.code
            ) from None
        table[name] = parsed
        if name == "value" and (units != "").any():
            table["unit"] = pd.Categorical(np.where(units != "", units, table.get("unit", "")))
    for name in (name for name in frame.RARE_NUMERIC if name in table):
        try:
            table[name] = cells.parse(table[name], head.separator, hints)[0]
        except cells.CellError:
            table[OTHER + name] = table.pop(name)  # a user's own column of that name, such as a load of "heavy"
    if "round" in table:
        table["round"] = _number_rounds(table["round"])


def _number_rounds(column: "pd.Series[str]") -> Any:
    """Parse the numbers of the rounds. If the rounds have names, number them in the order in which they appear."""
    codes, labels = pd.factorize(column)
    texts = [label.strip() for label in labels]
    numbered = all(re.fullmatch(r"(\d{1,9}([.,]0+)?)?", text, re.ASCII) for text in texts)
    places = {text: place for place, text in enumerate(dict.fromkeys(map(str.casefold, texts)), 1)}
    found = [
        float(text.replace(",", ".") if numbered else places[text.casefold()]) if text else np.nan for text in texts
    ]
    return np.array(found, float)[codes]


def _fill_in(table: pd.DataFrame, roles: Columns, hints: Hints) -> None:
    # Without a host column, the CPU tells the machines apart.
    if "host" not in table and "cpu" in table and (table["cpu"] != "").all():
        table["host"] = table["cpu"]
    metrics = pd.Categorical([each.metric for each in roles.values])[table["heading"].to_numpy()]
    if "metric" not in table:
        table["metric"] = frame.relabel(pd.Series(metrics), [name or "value" for name in metrics.categories])
    elif len(metrics.categories) > 1:
        table["metric"] = frame.join_labels([table["metric"].array, metrics])
    defaults = {"host": frame.UNNAMED_HOST, "workload": frame.UNNAMED_WORKLOAD, "unit": "", "better": ""}
    for name, label in defaults.items():
        if name not in table:
            table[name] = frame.repeat_label(label, len(table))
    for name in frame.list_extra_columns(table):
        # pandas writes 16 as 16.0 in a column with gaps.
        labels = [re.sub(r"^(\d+)[.,]0$", r"\1", label) or parameters.NOT_SET for label in table[name].cat.categories]
        table[name] = frame.relabel(table[name], labels)
        table[name] = names.merge_spellings(table, name, hints)
