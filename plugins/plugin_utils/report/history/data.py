"""A history as JSON. The text and the charts take their numbers from here too."""

import math
from dataclasses import asdict
from typing import Any

from ...common.metric import HIGHER
from ...results.history.series import Series
from ...results.history.timeline import CostChange, History, Pool
from ..notation import format_timestamp

FORMAT = 1


def describe_history(history: History) -> dict[str, Any]:
    runs = [{"run": run.name, "date": format_timestamp(run.date)} for run in history.runs]
    return {
        "format": FORMAT,
        "runs": [
            runs[number]
            | {"path": str(run.path), "outcome": run.outcome, "problem": run.problem or None}
            | {"pools": {pool.label: pool.find_outcome(number) for pool in history.pools if number in pool.visits}}
            for number, run in enumerate(history.runs)
        ],
        "changes": [
            runs[number]
            | {"pool": pool.label, "cost": [describe_cost(cost, history) for cost in change.costs]}
            | {"state": [*map(asdict, change.state)], "opens": change.opens, "closes": change.closes}
            for number in range(len(runs))
            for pool in history.pools
            if (change := pool.changes.get(number))
        ],
        "not_compared": [
            runs[each.run] | {"pool": pool.label, "workloads": each.workloads, "reason": each.reason}
            for pool in history.pools
            for each in pool.breaks
        ],
        "series": [_describe_series(series, pool, history) for pool in history.pools for series in pool.series],
        "notes": history.notes,
    }


def describe_cost(cost: CostChange, history: History) -> dict[str, Any]:
    series, step = cost.series, cost.step
    size, bounds = step.after - step.before, [each.at for each in series.steps if each.at > step.at]
    return _label_series(series) | {
        "old": convert_level(series, step.before),
        "new": convert_level(series, step.after),
        "extra_time_pct": _to_percent(size),
        "ci_low_pct": _to_percent(size - step.margin),
        "ci_high_pct": _to_percent(size + step.margin),
        "runs_after": min(bounds, default=len(series.runs)) - step.at,
        "other_possible_runs": [history.runs[series.runs[at]].name for at in step.others],
        "came_with": [*map(asdict, cost.came_with)],
        "shares_hosts": cost.shares_hosts,
    }


def convert_level(series: Series, level: float) -> float:
    """Return an overhead in percent, and a time or a rate in its own unit."""
    if series.subject.baseline:
        return _to_percent(level)
    return math.exp(-level if series.conditions.better == HIGHER else level)


def _to_percent(level: float) -> float:
    return 100 * math.expm1(level)


def _label_series(series: Series) -> dict[str, Any]:
    unit = "%" if series.subject.baseline else series.conditions.unit
    return {name: value or None for name, value in series.subject._asdict().items()} | {"unit": unit}


def _describe_series(series: Series, pool: Pool, history: History) -> dict[str, Any]:
    points = [
        {"run": history.runs[run].name, "hosts": len(readings), "value": convert_level(series, level)}
        for run, readings, level in zip(series.runs, series.readings, series.levels.values, strict=True)
    ]
    return {"pool": pool.label, **_label_series(series), "points": points}
