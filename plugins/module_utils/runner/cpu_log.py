"""How busy the measured host was at each offered rate.

The steps may run on another host. So the measured host only logs its counters, and they are matched by time.
"""

from __future__ import annotations

import bisect
import contextlib
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..observe import activity
from . import threads

if TYPE_CHECKING:
    from ..records.measured import WorkloadRecord

EVERY_S = 0.25
# Over three hours. A host that queues for its generator keeps only the end.
MAX_READINGS = 50_000
# Only the middle of a step counts: a generator takes time to start, and to sum up.
MARGIN_SHARE = 0.25
# Fewer ticks than these are within the counters' resolution.
MIN_TICKS = 20


@contextlib.contextmanager
def logging(record: WorkloadRecord) -> Iterator[None]:
    readings: deque[list[float]] = deque(maxlen=MAX_READINGS)

    def read() -> None:
        ticks = activity.read_ticks()
        readings.append([round(time.monotonic(), 3), ticks.busy, ticks.total])

    def follow(ended: threading.Event) -> None:
        while not ended.wait(EVERY_S):
            read()

    read()
    try:
        with threads.alongside(follow):
            yield
    finally:
        read()
        record["cpu_log"] = list(readings)


def move_to_steps(record: WorkloadRecord, offset_s: float = 0) -> None:
    """Give each step its `cpu_pct`, and drop the log. `offset_s` is the log's clock less the steps' clock."""
    log = record.pop("cpu_log", [])
    times = [reading[0] for reading in log]
    for step in (step for run in record["runs"] for step in run.get("steps", [])):
        start, margin = step["started"] + offset_s, MARGIN_SHARE * step["seconds"]
        first = bisect.bisect_left(times, start + margin)
        last = bisect.bisect_right(times, start + step["seconds"] - margin) - 1
        if first < last and (ticks := log[last][2] - log[first][2]) >= MIN_TICKS:
            step["cpu_pct"] = round(100 * (log[last][1] - log[first][1]) / ticks, 1)
