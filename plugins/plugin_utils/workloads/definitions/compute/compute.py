"""Time zlib on a block that fits in the cache."""

import os
import sys
import time
import zlib

BLOCK = b" ".join(b"%d" % (n * n % 9973) for n in range(4000))

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
# One stream for all blocks: a new one each time would have the kernel map fresh memory.
stream = zlib.compressobj(6)
deadline = time.perf_counter() + float(sys.argv[1])
blocks: list[int] = []
while not blocks or time.perf_counter() < deadline:
    started = time.perf_counter_ns()
    stream.compress(BLOCK)
    stream.flush(zlib.Z_FULL_FLUSH)
    blocks.append(time.perf_counter_ns() - started)
print(sorted(blocks)[len(blocks) // 2] / 1000, "us")
