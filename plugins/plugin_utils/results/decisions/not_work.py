"""Metrics that do not say how much work a host can do, so that no hosts can be counted from them."""

import re

import pandas as pd

from ...common.metric import LOWER

_LATENCY = re.compile(
    r"latenc|percentile|quantile|response|round.?trip|jitter|delay"
    r"|(?<![a-z])(?:p\d\d+|\d\d(?:\.\d+)?(?:th|%)|[cs]?lat|rtt|ttfb|tail|ping|lag)(?![a-z])",
    re.IGNORECASE,
)
_FIXED_RATE = re.compile(r"(?:\bat\b|@)\s*\d[\d.,]*\s*k?\s*(?:[tqr]ps|ops|\w*/s)\b|fixed.rate", re.IGNORECASE)
_OTHER_UNITS = re.compile(r"[km]?(?:w|wh|j)|watts?|joules?|[kmgt]?i?b|bytes?|count|errors?|°?c", re.IGNORECASE)
LATENCY = "it is a latency, which rises much faster than the work as a host fills"
OTHER = "it is neither a time for the work nor a rate"


def find_reasons(rows: pd.DataFrame) -> "pd.Series[str]":
    """For each of an analysis's rows, why its metric is no measure of work; empty if it is one."""
    labels = list(rows[["workload", "metric", "unit", "better"]].itertuples(index=False, name=None))
    found = {label: _reason(*label) for label in set(labels)}
    return pd.Series([found[label] for label in labels], rows.index, str)


def _reason(workload: str, metric: str, unit: str, better: str) -> str:
    if better != LOWER:
        return ""
    if _LATENCY.search(metric) or _FIXED_RATE.search(f"{workload} {metric}") or "latency" in workload.casefold():
        return LATENCY
    return OTHER if _OTHER_UNITS.fullmatch(unit.strip()) else ""
