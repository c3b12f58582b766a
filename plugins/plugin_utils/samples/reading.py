"""Read a samples CSV as people save or type it."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..model import metric as directions
from ..model.errors import InputError, located
from ..model.text import read_text
from . import cells, frame, grid, machines
from .header import Header
from .hints import Hints as Hints

MAX_MIB = 1024
MAX_LABEL_LENGTH = 2100
UNNAMED = {"host": "host", "workload": "workload"}
_TRUE = ("yes", "y", "true", "1", "x")
# Labels that differ only in case or spacing are slips of the hand, not different things.
_NAMES = ("host", "config", "workload", "metric")


def read(path: Path, hints: Hints | None = None) -> pd.DataFrame:
    with located(str(path)):
        return parse(read_text(path, MAX_MIB), hints or Hints())


def parse(text: str, hints: Hints) -> pd.DataFrame:
    head, table = grid.read(text, hints.decimal)
    for name in (*frame.TEXT, *frame.RARE_LABELS):
        if name in table:
            table[name] = _tidy_labels(table[name], name)
    table = _without_filler(table, head)
    _parse_numbers(table, head, hints)
    if not table["value"].notna().any():
        raise InputError("it has a header but no values")
    _fill_in(table, head, hints)
    return frame.complete(table)


def _tidy_labels(column: "pd.Series[str]", name: str) -> "pd.Categorical[str]":
    # The apostrophe is how we, and spreadsheets, keep a name from becoming a formula.
    labels = [re.sub(r"^'(?=['=+\-@])", "", " ".join(label.split())) for label in column.cat.categories]
    if any(len(label) > MAX_LABEL_LENGTH for label in labels):
        raise InputError(f"a {name} is longer than {MAX_LABEL_LENGTH:,} characters. Is a quote left open?")
    if name in _NAMES and len({label.casefold() for label in labels}) < len(labels):
        spelling: dict[str, str] = {}
        for code in pd.unique(column.cat.codes):
            spelling.setdefault(labels[code].casefold(), labels[code])
        labels = [spelling.get(label.casefold(), label) for label in labels]
    if name == "state":
        # Only our own digests prove two states equal; a user's column of that name means something else.
        labels = [label if re.fullmatch(r"s[0-9a-f]{12}", label) else "" for label in labels]
    if name in ("primary", "control"):
        labels = [label and (frame.YES if label.lower() in _TRUE else frame.NO) for label in labels]
    return frame.relabelled(column, labels)


def _without_filler(table: pd.DataFrame, head: Header) -> pd.DataFrame:
    """Drop empty rows, rules, notes, repeated headers and a closing total."""
    table = table.copy(deep=False)
    config, value = table["config"], table["value"]
    no_value = value.isna() if value.dtype == float else value.str.strip() == ""
    labels = config.cat.categories
    rules = labels[labels.str.fullmatch(r":?-{3,}:?")]
    repeated = labels[labels.str.casefold() == head.cells[head.positions["config"]].casefold()]
    filler = config.isin(rules) | (no_value & config.isin(labels[(labels == "") | labels.str.startswith(("#", "```"))]))
    if value.dtype != float:
        filler |= config.isin(repeated) & (value.str.strip().str.casefold() == head.value_heading.casefold())
    table = table[~filler].copy() if filler.any() else table
    if len(table) > 1 and _is_total(table.iloc[-1]):
        table = table.iloc[:-1].copy(deep=False)
    for name in _NAMES:
        # A column that is empty throughout is as good as absent.
        if name in table and (empty := table[name] == "").any():
            if name == "config" or not empty.all():
                raise InputError(f"line {empty.idxmax()} has no {name}. Fill it in on every row")
            del table[name]
    return table


def _is_total(row: "pd.Series[Any]") -> bool:
    """A spreadsheet's closing sum: one such word, and no other name."""
    names = [row[name].casefold().rstrip(":") for name in _NAMES if row.get(name)]
    return len(names) == 1 and names[0] in ("total", "sum", "average", "mean")


def _parse_numbers(table: pd.DataFrame, head: Header, hints: Hints) -> None:
    for name in ("value", *frame.NOISE):
        if name not in table or table[name].dtype == float:
            continue
        try:
            parsed, units = cells.parse(table[name], head.separator, hints.decimal)
        except cells.CellError as error:
            raise InputError(f"line {(table[name] == error.text).idxmax()}: the {name} {error}") from None
        table[name] = parsed
        if name == "value" and (units != "").any():
            stated = table["unit"].astype(str) if "unit" in table else head.unit
            table["unit"] = pd.Categorical(np.where(units != "", units, stated))
    for name in (name for name in frame.RARE_NUMERIC if name in table):
        try:
            table[name] = cells.parse(table[name], head.separator, hints.decimal)[0]
        except cells.CellError:
            del table[name]  # a user's own column of that name, such as a load of "heavy"
    if "round" in table:
        table["round"] = _round_numbers(table["round"])


def _round_numbers(column: "pd.Series[str]") -> Any:
    """Rounds by their numbers, or, if they have names, in the order in which they appear."""
    codes, labels = pd.factorize(column)
    texts = [label.strip() for label in labels]
    numbered = all(re.fullmatch(r"(\d{1,9}([.,]0+)?)?", text, re.ASCII) for text in texts)
    places = {text: place for place, text in enumerate(dict.fromkeys(map(str.casefold, texts)), 1)}
    found = [
        float(text.replace(",", ".") if numbered else places[text.casefold()]) if text else np.nan for text in texts
    ]
    return np.array(found, float)[codes]


def _fill_in(table: pd.DataFrame, head: Header, hints: Hints) -> None:
    # Without a host column, these are what tells the machines apart.
    if "machine" in table and not table["machine"].isin(["", *machines.KINDS]).all():
        table["host"] = table.get("host", table.pop("machine"))
    if "host" not in table and "cpu" in table and (table["cpu"] != "").all():
        table["host"] = table["cpu"]
    for name, label in {**UNNAMED, "metric": head.metric, "unit": head.unit, "better": ""}.items():
        if name not in table:
            table[name] = frame.constant(label, len(table))
    kinds = frame.group_codes(table["workload"], table["metric"], table["unit"], table["better"])
    found = table.iloc[frame.first_rows(kinds)]
    # A unit or a direction typed once serves the other rows of its metric.
    stated: dict[tuple[str, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    rows = list(zip(found.index, found["workload"], found["metric"], found["unit"], found["better"], strict=True))
    for _, workload, name, unit, better in rows:
        stated[workload, name]["unit"] |= {unit} - {""}
        stated[workload, name]["better"] |= {better} - {""}
    units, betters = [], []
    for line, workload, name, unit, better in rows:
        others = stated[workload, name]
        units.append(unit or (min(others["unit"]) if len(others["unit"]) == 1 else ""))
        with located(f"line {line}"):
            betters.append(_direction(better or min(others["better"], default=""), units[-1], name, head, hints))
    table["unit"], table["better"] = pd.Categorical(units)[kinds], pd.Categorical(betters)[kinds]


def _direction(word: str, unit: str, metric: str, head: Header, hints: Hints) -> str:
    if word:
        if found := directions.direction_of_word(word):
            return found
        raise InputError(f"better is '{word}'. Write lower or higher")
    said = re.search(r"(\w+) is better", head.value_heading, re.IGNORECASE)
    found = (
        (directions.direction_of_word(said[1]) if said else None)
        or directions.direction_of_unit(unit)
        or directions.direction_of_unit(head.metric)
        or directions.direction_of_heading(head.value_heading)
        or hints.better
        or directions.direction_of_heading(metric)
    )
    if found is None:
        raise InputError(
            "nothing says whether a lower or a higher value is better, and the overhead depends on it. "
            "Pass --better lower (times) or --better higher (scores), or add a column 'better' or 'unit'"
        )
    return found
