"""Write each row's note: why it has no overhead or no verdict, and which config it is equivalent to."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...common.metric import RATE_AT_SLO
from ...common.text import count
from .settling import describe_rounds
from .statistics import ROUNDED
from .verdicts import BASELINE, INCONCLUSIVE, MISSING, NEGLIGIBLE

_UNSTEADY = "the later rounds were far noisier than the first, so the interval is from all of them"
_NOISE_FLOOR = "same state as the baseline, so one of them was not booted again: this is the noise floor"
NO_RATE = "it meets the SLO at no rate"
_WHOLE_RATES = "offered rates are whole numbers, and their rounding sets the interval"
_TOO_COARSE = "the values are too coarse to vary, so their rounding sets the interval. Print more digits"
_FIELDS = [
    *("baseline", "same_state_as", "shares_baseline_trials", "verdict", "bad_value"),
    *("ci_low_pct", "ci_high_pct", "rounds", "rounds_needed", "unpaired", "unsteady"),
    *("counted", "test", "looks", "metric"),
]


def write_notes(rows: pd.DataFrame, unlike: Mapping[int, list[str]], negligible_pct: float) -> list[str]:
    """Return a note for each row. `unlike` has the kinds of work of rows that did other work than their baseline."""
    source_row = rows["source_row"].to_numpy()
    facts = rows[_FIELDS].assign(
        no_baseline=(rows["bad_value"].notna() | (rows["trials"] == 0)).to_numpy()[rows["base"]],
        source_config=rows["config"].iloc[source_row].set_axis(rows.index).where(source_row != rows.index, ""),
    )
    notes = [_write_note(row, negligible_pct) for row in facts.itertuples()]
    for number, works in unlike.items():
        notes[number] = f"no overhead: the trials did different work ({'; '.join(works[:3])})"
    return notes


def describe_coarseness(metric: str) -> str:
    return _WHOLE_RATES if metric == RATE_AT_SLO else _TOO_COARSE


def describe_collapse(metric: str) -> str:
    return NO_RATE if metric == RATE_AT_SLO else "it did no work"


def _write_note(row: Any, negligible_pct: float) -> str:
    left_out = f"{count(row.unpaired, 'round')} without a partner left out" if row.unpaired and row.test else ""
    parts = (
        [_NOISE_FLOOR]
        if row.shares_baseline_trials
        else [_describe_equivalence(row), _explain_verdict(row, negligible_pct), left_out]
    )
    return "; ".join(filter(None, [*parts, _UNSTEADY if row.unsteady else ""]))


def _describe_equivalence(row: Any) -> str:
    if row.source_config:
        return f"same state as '{row.source_config}', whose later trials stand in for it"
    if row.same_state_as == row.baseline:
        return "same state as the baseline: this is the noise floor"
    return f"same state as '{row.same_state_as}'" if row.same_state_as else ""


def _explain_verdict(row: Any, negligible_pct: float) -> str:
    if math.isinf(row.bad_value):
        return "no overhead: it has a value that is not finite"
    if row.bad_value == 0 and row.metric == RATE_AT_SLO:
        return NO_RATE if row.verdict == MISSING else f"no overhead: in some trials {NO_RATE}"
    if not math.isnan(row.bad_value):
        return f"no overhead: it has the value {row.bad_value:g}"
    if row.verdict == MISSING:
        return "no usable trial"
    if row.counted and row.verdict not in (BASELINE, NEGLIGIBLE):
        return "no percentage, because a value is zero: the plain means are compared"
    if row.test == ROUNDED and row.verdict != NEGLIGIBLE:
        return describe_coarseness(row.metric)
    if row.verdict != INCONCLUSIVE:
        return ""
    if row.no_baseline:
        return "no overhead: the baseline has no usable value"
    if math.isnan(row.rounds_needed):
        return "one trial gives no interval" if row.rounds < 2 else "no interval: the differences do not vary"
    tries = "comparisons" if row.looks == 1 else "comparisons and looks"
    chance = f"could be chance among so many {tries}; " if row.ci_low_pct > 0 or row.ci_high_pct < 0 else ""
    return chance + describe_rounds(row.rounds_needed, f" to ±{negligible_pct:g}%")
