"""Metrics: the kinds of number that a workload yields, and whether less or more of each is better."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

LOWER, HIGHER = "lower", "higher"

_TIME = r"(?:[nuµμm]?s|[nuµμm]?secs?|(?:nano|micro|milli)?seconds?|mins?|minutes?|h|hrs?|hours?|days?|cycles|ticks)"
_DIRECTIONS = (
    # Time per something, or plain time.
    (LOWER, rf"{_TIME}(?:\s*(?:/|per)\s*[\w ]+)?"),
    (
        HIGHER,
        rf"[\w ]*(?:/| per ){_TIME}|[kmgt]?(?:iops|ops|flops|ips|bps)|[tqrf]ps|ups|pts|points|score|marks?",
    ),
)
_LOWER_WORDS = re.compile(r"time|latency|duration|elapsed|seconds", re.IGNORECASE)
_HIGHER_WORDS = re.compile(r"score|throughput|bandwidth|points|iops|per second|\b[tqrf]ps\b", re.IGNORECASE)
_LATENCY_WORDS = re.compile(
    r"latenc|percentile|quantile|response|round.?trip|jitter|delay"
    r"|(?<![a-z])(?:p\d\d+|\d\d(?:\.\d+)?(?:th|%)|[cs]?lat|rtt|ttfb|tail|ping|lag)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    better: str
    primary: bool = False
    # For the `patterns` parser: a regular expression whose one group is the number.
    pattern: str | None = None


def parse_unit_direction(unit: str) -> str | None:
    """Return whether less or more is better, or None if the unit does not say."""
    spelt = " ".join(unit.lower().split())
    if re.fullmatch(rf"{_TIME}\s*(?:/|per)\s*{_TIME}", spelt):
        return None  # ns/day is a speed and ms/tick a cost, and nothing in the letters says so
    return next((better for better, pattern in _DIRECTIONS if re.fullmatch(pattern, spelt)), None)


def parse_heading_direction(heading: str) -> str | None:
    higher = _HIGHER_WORDS.search(heading)
    lower = _LOWER_WORDS.search(heading)
    return None if bool(higher) == bool(lower) else HIGHER if higher else LOWER


def is_latency(name: str) -> bool:
    """Go by the name of a metric for which less is better. More is better for "responses a second"."""
    return bool(_LATENCY_WORDS.search(name))


def parse_direction(word: str) -> str | None:
    """Parse `lower`, `Higher is better`, `HIB` and similar words."""
    first = re.split(r"[\s_-]", word.strip().lower())[0]
    if first in ("lower", "low", "less", "smaller", "fewer", "min", "lib", "↓"):
        return LOWER
    return HIGHER if first in ("higher", "high", "more", "bigger", "larger", "max", "hib", "↑") else None


# The metrics that hold a game's ticks in a table of samples.
TICK_MINIMUM, TICK_SUM = "wholeUpdate, minimum of runs", "wholeUpdate, sum of runs"


@dataclass(frozen=True)
class Ticks:
    """A game's time for each tick, over several runs of the same ticks. In nanoseconds, in the order of the ticks."""

    runs: int
    minimum: Sequence[float]
    total: Sequence[float]


def combine_ticks(parts: Sequence[Ticks]) -> Ticks:
    return Ticks(
        sum(part.runs for part in parts),
        [min(times) for times in zip(*(part.minimum for part in parts), strict=True)],
        [sum(times) for times in zip(*(part.total for part in parts), strict=True)],
    )


RATE_AT_SLO = "rate at SLO"
# In a table of samples, the steps of a search have the latency's name with this ending as their metric.
BY_OFFERED_RATE = " by offered rate"


class CurvePoint(NamedTuple):
    rate: float
    latency: float
    # How busy the measured host was, or NaN.
    cpu_pct: float


@dataclass(frozen=True)
class LoadCurve:
    """The latency at each rate that one search offered, and the limit that it had to meet."""

    metric: str
    unit: str
    limit: float
    points: Sequence[CurvePoint]
    # The true rate at SLO lies between the search's result and this.
    missed_rate: float
