"""Time many short batches, and print the mean time for one operation and that of the fastest batch.

The mean is the result: interrupts and stalls cost real work time, and mitigations make them dearer.
The fastest batch, which LEBench reports, leaves them out. It is steadier, and shows the cost of the path alone.
"""

import os
import sys
import time
from collections.abc import Callable

TURN_NS = 15_000_000
MOST_CPUS = 4


def print_times(batch: Callable[[], object], operations: int, partners: tuple[int, ...] = ()) -> None:
    """Run for the seconds given on the command line, moving between a few CPUs in case one is disturbed."""
    cpus = sorted(os.sched_getaffinity(0))[:MOST_CPUS]
    fastest, total, count = sys.maxsize, 0, 0
    for turn in range(max(1, round(float(sys.argv[1]) * 1e9 / TURN_NS))):
        for process in (0, *partners):
            os.sched_setaffinity(process, {cpus[turn % len(cpus)]})
        # Not timed: it pays for our own move to this CPU.
        batch()
        ended = time.perf_counter_ns()
        deadline = ended + TURN_NS
        while ended < deadline:
            batch()
            started, ended = ended, time.perf_counter_ns()
            fastest, total, count = min(fastest, ended - started), total + ended - started, count + 1
    print(f"mean: {total / count / operations:.4f} ns")
    print(f"fastest batch:\n{fastest / operations:.4f} ns")
