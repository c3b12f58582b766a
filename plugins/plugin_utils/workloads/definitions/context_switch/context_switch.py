"""Time pipe ping-pong between two processes. On one CPU, every message forces a switch."""

import os
import sys
import time

ROUND_TRIPS = 100

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
ping_out, ping_in = os.pipe()
pong_out, pong_in = os.pipe()
if os.fork() == 0:
    os.close(ping_in)
    while os.read(ping_out, 1):
        os.write(pong_in, b".")
    os._exit(0)

deadline = time.perf_counter() + float(sys.argv[1])
batches: list[int] = []
while not batches or time.perf_counter() < deadline:
    started = time.perf_counter_ns()
    for _ in range(ROUND_TRIPS):
        os.write(ping_in, b".")
        os.read(pong_out, 1)
    batches.append(time.perf_counter_ns() - started)
os.close(ping_in)
os.wait()
print(sorted(batches)[len(batches) // 2] / (2 * ROUND_TRIPS), "ns")
