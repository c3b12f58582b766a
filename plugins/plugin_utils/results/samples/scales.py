"""Find the unit of each value, and whether lower or higher is better."""

import re
from collections import defaultdict
from functools import lru_cache

import pandas as pd

from ...common.errors import InputError, located
from ...common.metric import parse_direction, parse_heading_direction, parse_unit_direction
from . import frame, headings
from .hints import Hints
from .wide import ValueColumn

_parse_unit_direction_cached = lru_cache(maxsize=4096)(parse_unit_direction)


def fill_in(table: pd.DataFrame, columns: list[ValueColumn], title: str, hints: Hints) -> None:
    """Fill in the columns `unit` and `better`. `title` is the text above the header."""
    keys = ["workload", "metric", "unit", "better"]
    kinds = frame.number_groups(*(table[name] for name in keys), table["heading"].to_numpy())
    found = table[[*keys, "heading"]].iloc[frame.find_first_rows(kinds)]
    rows = list(zip(found.index, *(found[name].tolist() for name in found), strict=True))
    # A unit or a direction in one row also applies to the other rows of its metric.
    stated: dict[tuple[str, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for _, workload, metric, unit, better, _ in rows:
        stated[workload, metric]["unit"] |= {unit} - {""}
        stated[workload, metric]["better"] |= {better} - {""}
    units, betters = [], []
    several = len({each.metric for each in columns}) > 1
    for line, workload, metric, unit, better, heading in rows:
        others, column = stated[workload, metric], columns[heading]
        # If a row holds several metrics, one column `unit` cannot be right for all. The headings win.
        if several and headings.find_direction(column.heading):
            unit, better = column.unit or unit, headings.find_direction(column.heading)
        in_name = next(filter(_parse_unit_direction_cached, map(headings.read_brackets, (metric, workload))), "")
        units.append(unit or column.unit or (min(others["unit"]) if len(others["unit"]) == 1 else "") or in_name)
        with located(f"line {line}"):
            word = better or min(others["better"], default="")
            betters.append(_choose_direction(word, units[-1], column, (metric, workload, title), hints))
    table["unit"], table["better"] = pd.Categorical(units)[kinds], pd.Categorical(betters)[kinds]


def _choose_direction(word: str, unit: str, column: ValueColumn, texts: tuple[str, str, str], hints: Hints) -> str:
    if word:
        if found := parse_direction(word):
            return found
        raise InputError(f"better is '{word}'. Write lower or higher", code="bad-direction")
    metric, workload, title = texts
    found = (
        _find_stated_direction(column.heading)
        or _find_stated_direction(metric)
        or _find_stated_direction(workload)
        or _parse_unit_direction_cached(unit)
        or headings.find_direction(column.heading)
        or hints.better
        or parse_heading_direction(metric)
        or _find_stated_direction(title)
    )
    if found is None:
        raise InputError(
            "nothing says whether a lower or a higher value is better, and the overhead depends on it. "
            "Pass --better lower (times) or --better higher (scores), or add a column 'better' or 'unit'",
            code="no-direction",
        )
    return found


@lru_cache(maxsize=4096)
def _find_stated_direction(text: str) -> str | None:
    """Find a phrase such as "lower is better"."""
    said = {parse_direction(word) for word in re.findall(r"\b(\w+) is better", text, re.IGNORECASE)}
    return said.pop() if len(said) == 1 else None
