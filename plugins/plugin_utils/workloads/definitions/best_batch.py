"""Time the fastest of many short batches, as LEBench does.

A mitigation's cost is in every batch. Interrupts, cold caches and a neighbour on the other
hyperthread only ever add time, so the fastest batch has the cost and the least of the noise.
"""

import os
import sys
import time
from collections.abc import Callable

TURN_NS = 15_000_000
MOST_CPUS = 4


def best_ns(batch: Callable[[], object], partners: tuple[int, ...] = ()) -> int:
    """Run for the seconds given on the command line, taking turns on a few CPUs in case one is disturbed."""
    cpus = sorted(os.sched_getaffinity(0))[:MOST_CPUS]
    best = sys.maxsize
    for turn in range(max(1, round(float(sys.argv[1]) * 1e9 / TURN_NS))):
        for process in (0, *partners):
            os.sched_setaffinity(process, {cpus[turn % len(cpus)]})
        ended = time.perf_counter_ns()
        deadline = ended + TURN_NS
        while ended < deadline:
            started = time.perf_counter_ns()
            batch()
            ended = time.perf_counter_ns()
            best = min(best, ended - started)
    return best
