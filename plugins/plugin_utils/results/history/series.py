"""Line up like readings of one pool over the runs, and find where their cost changed."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..analysis import change_points
from ..analysis.change_points import Levels, Step
from ..analysis.run import NEGLIGIBLE_PCT
from ..analysis.statistics import ALPHA, Floats
from ..decisions.comparison import DAY_TO_DAY_PCT
from .readings import Conditions, Reading, Subject

# Both sides of an overhead are measured on one day, so it is assumed to vary less than a time.
OVERHEAD_DAY_TO_DAY_PCT = 1


@dataclass(frozen=True)
class Series:
    subject: Subject
    conditions: Conditions
    # For each point: the number of its run in the history, and its readings.
    runs: list[int]
    readings: list[list[Reading]]
    levels: Levels
    steps: list[Step] = field(default_factory=list)


def trace_series(readings: Mapping[int, Sequence[Reading]]) -> list[Series]:
    """Sort a pool's readings, by the number of their run, into series. The oldest series comes first."""
    alike: dict[tuple[Subject, Conditions], dict[int, list[Reading]]] = defaultdict(lambda: defaultdict(list))
    for run in sorted(readings):
        for reading in readings[run]:
            alike[reading.subject, reading.conditions][run].append(reading)
    found = [series for key, points in alike.items() for series in _split_by_hosts(*key, points)]
    return sorted(found, key=lambda series: series.runs[0])


def add_steps(pools: Sequence[Sequence[Series]]) -> list[list[Series]]:
    """Find the steps of every series. Readers look at all of them, so they share one chance of a false alarm."""
    tested = sum(len(series.runs) > 1 for pool in pools for series in pool)
    return [[replace(each, steps=_find_steps(each, ALPHA / max(tested, 1))) for each in pool] for pool in pools]


def _split_by_hosts(subject: Subject, conditions: Conditions, points: Mapping[int, list[Reading]]) -> Iterator[Series]:
    runs = [*points]
    for group in change_points.group_comparable_runs(_tabulate([*points.values()])):
        own = [points[runs[at]] for at in group]
        levels = change_points.estimate_levels(_tabulate(own))
        yield Series(subject, conditions, [runs[at] for at in group], own, levels)


def _tabulate(points: Sequence[Sequence[Reading]]) -> Floats:
    columns = {host: at for at, host in enumerate({each.host: None for point in points for each in point})}
    table = np.full((len(points), len(columns)), np.nan)
    for row, point in zip(table, points, strict=True):
        row[[columns[each.host] for each in point]] = [each.cost for each in point]
    return table


def _find_steps(series: Series, alpha: float) -> list[Step]:
    known = [each.trial_variance for point in series.readings for each in point if math.isfinite(each.trial_variance)]
    trials = np.array([sum(each.weight for each in point) / len(point) ** 2 for point in series.readings])
    day = math.log1p((OVERHEAD_DAY_TO_DAY_PCT if series.subject.baseline else DAY_TO_DAY_PCT) / 100) ** 2
    steps = change_points.find_steps(series.levels, day + trials * (np.mean(known) if known else day), alpha)
    return [step for step in steps if abs(step.after - step.before) >= math.log1p(NEGLIGIBLE_PCT / 100)]
