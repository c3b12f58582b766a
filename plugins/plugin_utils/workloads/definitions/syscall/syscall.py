"""Time getppid in short batches. The median batch is one that nothing interrupted."""

import os
import sys
import time
from itertools import repeat, starmap

CALLS = 2000

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
deadline = time.perf_counter() + float(sys.argv[1])
batches: list[int] = []
while not batches or time.perf_counter() < deadline:
    started = time.perf_counter_ns()
    # The loop runs in C, so the interpreter adds as little as it can.
    max(starmap(os.getppid, repeat((), CALLS)))
    batches.append(time.perf_counter_ns() - started)
print(sorted(batches)[len(batches) // 2] / CALLS, "ns")
