"""A workload's `slo`: its settings, and the measurement that a stored search gives."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils.records.measured import Slo, WorkloadRecord
from ...module_utils.runner import rate_search
from ..common import values
from ..common.errors import InputError, located
from ..common.metric import HIGHER, LOWER, RATE_AT_SLO, CurvePoint, LoadCurve, Metric
from . import guests
from .definition import Definition
from .parsers.base import Measurement

KEY = "slo"
MAX_RATE = 20_000_000
_RATES = {"start": 100, "min_rate": 1, "max_rate": MAX_RATE}
KEYS = ("metric", "at_most", "errors", "achieved", *_RATES)
_ERRORS = re.compile(r"errors?|failures?|failed( requests)?", re.IGNORECASE)
_REQUEST_RATE = re.compile(
    r"(r|req|reqs|requests?|ops?|quer(y|ies)|transactions?|1)? ?(/|per )(s|sec|second)|[rtq]ps", re.IGNORECASE
)


def parse(typed: object, found: Definition) -> tuple[Slo, list[Metric]]:
    """Return the SLO as a host gets it, and the workload's one metric."""
    given = values.mapping(typed, KEYS)
    if absent := [key for key in ("metric", "at_most") if key not in given]:
        raise InputError(f"it has no {absent[0]}. Write {{metric: p99 latency, at_most: 10}}", code="missing-value")
    if found.parser != "patterns":
        raise InputError(
            "it limits a latency that the command prints. Give the workload metrics, each with a pattern",
            code="slo-without-metrics",
        )
    with located("metric"):
        metric = _find_metric(given["metric"], found.metrics)
        if metric.better != LOWER:
            raise InputError(
                f"more {metric.name} is better, so it cannot have an upper limit. Name a latency",
                code="not-a-latency",
            )
    with located(f"at_most, in {metric.unit}" if metric.unit else "at_most"):
        if not (at_most := values.number(given["at_most"], metric.unit)):
            raise InputError("no latency is 0. Give the limit, such as 10", code="too-small")
    others = [each for each in found.metrics if each != metric]
    errors = [each for each in others if _ERRORS.fullmatch(each.name)]
    achieved = [each for each in others if each.better == HIGHER and _REQUEST_RATE.fullmatch(each.unit)]
    start, min_rate, max_rate = _parse_rates(given, found.slo_defaults)
    slo: Slo = {
        "metric": metric.name,
        "unit": metric.unit,
        "at_most": at_most,
        "pattern": metric.pattern or "",
        "errors": _choose_pattern(given, "errors", others, errors[:1]),
        # Several rates may each count one kind of request.
        "achieved": _choose_pattern(given, "achieved", others, achieved if len(achieved) == 1 else []),
        "start": start,
        "min_rate": min_rate,
        "max_rate": max_rate,
    }
    return slo, [Metric(RATE_AT_SLO, found.slo_defaults.get("rate_unit", "req/s"), HIGHER, primary=True)]


def _find_metric(typed: object, metrics: Sequence[Metric]) -> Metric:
    name = values.name(typed)
    known = {metric.name.casefold(): metric for metric in metrics}
    if found := known.get(name.casefold()) or known.get(f"{name.casefold()} latency"):
        return found
    hint = values.choices_hint(name, [metric.name for metric in metrics])
    raise InputError(f"the workload has no metric '{name}'. {hint}", code="unknown-metric")


def _choose_pattern(given: Mapping[str, Any], key: str, metrics: Sequence[Metric], usual: list[Metric]) -> str | None:
    if key not in given:
        return usual[0].pattern if usual else None
    with located(key):
        return None if str(given[key]).lower() in ("none", "false") else _find_metric(given[key], metrics).pattern


def _parse_rates(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> tuple[int, int, int]:
    """Return the first, the lowest and the highest rate. A default gives way to what the user has set."""
    typed = {}
    for key in filter(given.__contains__, _RATES):
        with located(key):
            typed[key] = values.integer(given[key], 1, MAX_RATE)
    usual = {**_RATES, **defaults}
    highest = typed.get("max_rate", MAX_RATE)
    lowest = typed.get("min_rate", min(usual["min_rate"], typed.get("start", highest), max(1, highest // 2)))
    start = typed.get("start", min(highest, max(lowest, usual["start"])))
    if not lowest <= start <= highest or lowest == highest:
        raise InputError("min_rate must be below max_rate, with start between them", code="reversed-range")
    return start, lowest, highest


def meets_no_rate(slo: Slo, record: WorkloadRecord) -> bool:
    """Tell whether the service missed at every rate, down to the lowest."""
    steps = [step for run in record["runs"] for step in run.get("steps", ())]
    if not steps or rate_search.find_highest_met(steps) or record["runs"][-1]["warmup"]:
        return False
    return steps[-1]["rate"] == slo["min_rate"] and steps[-1]["outcome"] == rate_search.MISSED


def read_searches(slo: Slo, metric: Metric, record: WorkloadRecord) -> Iterator[Measurement]:
    """Yield each search's result. Results count as the same work only if they have the same limit."""
    # A guest knows only how busy its own CPUs were.
    in_guest = "inside" in record and record["inside"]["kind"] == guests.KIND
    for steps in (run["steps"] for run in record["runs"] if not run["warmup"]):
        # A step that failed within the limit says nothing about latency: errors are quick.
        points = [
            CurvePoint(step["rate"], step["value"], math.nan if in_guest else step.get("cpu_pct", math.nan))
            for step in steps
            if step["value"] is not None
            and step["outcome"] != rate_search.SATURATED
            and (step["outcome"] == rate_search.MET or step["value"] > slo["at_most"])
        ]
        curve = LoadCurve(slo["metric"], slo["unit"], slo["at_most"], points, rate_search.find_confirmed_miss(steps))
        yield Measurement(metric, rate_search.find_highest_met(steps), rate_search.describe_limit(slo), curve=curve)
