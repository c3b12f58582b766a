"""The samples table. Every source fills the same columns, and the analysis reads nothing else."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

CORE = ("host", "config", "workload", "metric", "value", "unit", "better", "boot", "round")
# A run also fills these. A CSV may have any of them.
LABELS = ("pool", "kernel", "cpu", "machine", "cmdline", "state", "primary", "control")
NOISE = ("steal_pct", "throttle_events", "busy_cpus")
COLUMNS = (*CORE, *LABELS, *NOISE)
NUMERIC = ("value", "round", *NOISE)
TEXT = tuple(column for column in COLUMNS if column not in NUMERIC)
PRECISION = ("precision_pct", "first_rounds", "max_rounds")
# What a trial's measured runs used, from the kernel's counters. results/evidence/counters.py fills them.
COUNTERS = (
    *("counted_s", "usable_cpus", "user_cpus", "system_cpus", "switches_per_s", "faults_per_s", "disk_bytes_per_s"),
    *("interrupts_per_s", "interrupt_cpus", "iowait_cpus", "steal_cpus", "other_cpus"),
)
# The values of `counted_for`. A busy host's counters cannot stand for a workload.
OWN_PROCESSES, WHOLE_HOST, BUSY_HOST = "workload", "host", "busy host"
# Few sources have these columns. To save memory, they are left out where the source lacks them.
RARE_NUMERIC = (
    "load",
    "mhz",
    "cpu_used_pct",
    "own_cpu_pct",
    "tick",
    "runs",
    "offered_rate",
    "slo_limit",
    "missed_rate",
    *COUNTERS,
    *PRECISION,
)
RARE_LABELS = (
    "work_done",
    "parts_off",
    "screened_parts",
    "spared_for",
    "look",
    "likeness",
    "counted_for",
    "parameters",
    "digest",
)
RARE = (*RARE_NUMERIC, *RARE_LABELS)
# These say how the trial was planned. The analysis copies them from the samples to the trial.
DESIGN = (*PRECISION, "parts_off", "spared_for", "look")
YES, NO = "yes", "no"
# Under `sidelab_rounds: auto`, a trial's `look` is these words and a number.
POOL_LOOK = "pool look"
NAMES = ("host", "config", "workload", "metric")
# The host and the workload of a file that has no such column.
UNNAMED_HOST, UNNAMED_WORKLOAD = "host", "workload"
# Configs are compared only within one table, which these columns name.
TABLE_KEYS = ("host", "kernel", "workload", "metric")
# Until `parameters.separate` runs, a table's extra columns are named by one of these prefixes and their heading.
# STATED marks a known parameter. A column marked OTHER may also hold readings or remarks.
STATED, OTHER = "parameter:", "column:"
# The `boot` of a trial that Sidelab ran or imported. It is unique everywhere.
TRIAL_TOKEN = re.compile(r"[0-9a-f]{16}")

Codes = npt.NDArray[np.int64]


def complete(frame: pd.DataFrame) -> pd.DataFrame:
    """Add the absent columns, and hold text as categories. Absent text is "", an absent number NaN."""
    columns: dict[str, object] = {}
    for name in COLUMNS:
        if name in NUMERIC:
            columns[name] = frame[name].to_numpy(float) if name in frame else np.full(len(frame), np.nan)
        else:
            columns[name] = pd.Categorical(frame[name]) if name in frame else repeat_label("", len(frame))
    for name in (*(name for name in RARE if name in frame), *list_extra_columns(frame)):
        columns[name] = frame[name].to_numpy(float) if name in RARE_NUMERIC else _to_categories(frame[name])
    return pd.DataFrame(columns, copy=False)


def is_extra(column: str) -> bool:
    return column.startswith((STATED, OTHER))


def list_extra_columns(*frames: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(name for frame in frames for name in frame.columns if is_extra(name)))


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _to_categories(column: "pd.Series[Any]") -> "pd.Categorical[str]":
    return pd.Categorical(column if column.dtype == "category" else column.fillna(""))


def repeat_label(text: str, length: int) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(np.zeros(length, np.int8), pd.Index([text]))


def relabel(column: "pd.Series[Any]", labels: Sequence[str]) -> "pd.Categorical[str]":
    """Give each category a new label, at no cost per row. Categories may merge."""
    merged, distinct = pd.factorize(np.array(labels, dtype=object))
    return pd.Categorical.from_codes(merged[column.cat.codes.to_numpy()], pd.Index(distinct, dtype=str))


def join_labels(columns: Sequence[Any]) -> "pd.Categorical[str]":
    """Join the labels of several categorical columns into one label for each row."""
    if len(columns) == 1:
        return pd.Categorical(columns[0])
    codes = number_groups(*(pd.Series(column) for column in columns))
    rows = zip(*(column[find_first_rows(codes)].tolist() for column in columns), strict=True)
    return pd.Categorical(pd.Index([", ".join(filter(None, row)) for row in rows], dtype=str))[codes]


def concatenate(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if len(frames) == 1:
        return frames[0]
    columns: dict[str, object] = {}
    known = [name for name in (*COLUMNS, *RARE) if any(name in frame for frame in frames)]
    for name in (*known, *list_extra_columns(*frames)):
        if name in (*NUMERIC, *RARE_NUMERIC):
            columns[name] = np.concatenate([frame.get(name, np.full(len(frame), np.nan)) for frame in frames])
        else:
            parts: list[Any] = [frame.get(name, repeat_label("", len(frame))) for frame in frames]
            columns[name] = pd.api.types.union_categoricals(parts)
    return pd.DataFrame(columns)


def number_groups(*keys: "pd.Series[str] | Codes") -> Codes:
    """Number the distinct combinations of keys, in the order in which they first appear."""
    combined = np.zeros(len(keys[0]), np.int64)
    span = 1
    for key in keys:
        codes = key if isinstance(key, np.ndarray) else key.cat.codes.to_numpy()
        size = int(codes.max(initial=0)) + 1
        if span * size >= 2**62:
            combined = pd.factorize(combined)[0]
            span = len(combined)
        combined, span = combined * size + codes, span * size
    return np.asarray(pd.factorize(combined)[0], np.int64)


def find_first_rows(codes: Codes) -> Codes:
    """Return the row at which each group of `number_groups` first appears."""
    highest = np.maximum.accumulate(codes)
    return np.flatnonzero(np.diff(highest, prepend=-1))


def list_distinct(samples: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the distinct combinations of some categorical columns, in the order in which they first appear."""
    return samples[names].iloc[find_first_rows(number_groups(*(samples[name] for name in names)))]
