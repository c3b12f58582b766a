"""Turn a trial's measurements of one workload into rows of samples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ...common.metric import BY_OFFERED_RATE, LOWER, TICK_MINIMUM, TICK_SUM, LoadCurve, Metric, combine_ticks
from ...workloads.parsers.base import Measurement
from . import frame

Row = dict[str, Any]


def describe_metric(metric: Metric) -> Row:
    primary = frame.YES if metric.primary else frame.NO
    return {"metric": metric.name, "unit": metric.unit, "better": metric.better, "primary": primary}


def tabulate_measurements(measurements: Sequence[Measurement]) -> Iterator[Row]:
    by_work = defaultdict(list)
    for each in measurements:
        row = describe_metric(each.metric) | {"value": each.value}
        if each.work_done:
            row["work_done"] = each.work_done
        if each.curve:
            row["missed_rate"] = each.curve.missed_rate
        yield row
        if each.curve:
            yield from _tabulate_curve(each.curve)
        if each.ticks:
            by_work[each.work_done].append(each.ticks)
    # The two per-tick estimators need only the minimum and the sum of each tick.
    for work, parts in by_work.items():
        whole = combine_ticks(parts)
        for name, times in ((TICK_MINIMUM, whole.minimum), (TICK_SUM, whole.total)):
            shared = describe_metric(Metric(name, "ns", LOWER)) | {"work_done": work, "runs": whole.runs}
            yield from (shared | {"tick": tick, "value": time} for tick, time in enumerate(times))


def _tabulate_curve(curve: LoadCurve) -> Iterator[Row]:
    shared = describe_metric(Metric(curve.metric + BY_OFFERED_RATE, curve.unit, LOWER)) | {"slo_limit": curve.limit}
    for point in curve.points:
        yield shared | {"offered_rate": point.rate, "value": point.latency, "cpu_used_pct": point.cpu_pct}
