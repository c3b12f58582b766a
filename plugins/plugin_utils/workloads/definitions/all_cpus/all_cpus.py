"""Keep every CPU busy with a small service's kind of work, and print the requests that all of them handle in a second.

Each CPU has a worker of its own. Workers share no lock and no data, so only the hardware limits their sum.
"""

import mmap
import os
import struct
import sys
import time

REQUESTS_IN_BATCH = 20
HEADERS = {f"X-Header-{number}": f"value {number * number}" for number in range(20)}
TIME = struct.Struct("d")


def handle_batch(reader: int, writer: int) -> None:
    """Format a request, pass it through the kernel, and parse it."""
    for _ in range(REQUESTS_IN_BATCH):
        os.write(writer, "\n".join(f"{name}: {value}" for name, value in HEADERS.items()).encode())
        fields = (line.partition(": ") for line in os.read(reader, 4096).decode().splitlines())
        if {name.lower().title(): value for name, _, value in fields} != HEADERS:
            raise SystemExit("a request arrived damaged")


def measure_rate(start: mmap.mmap, seconds: float) -> float:
    """Warm up until the common start is known, and then count requests."""
    reader, writer = os.pipe()
    while not TIME.unpack(start[:])[0]:
        handle_batch(reader, writer)
    (started,), batches = TIME.unpack(start[:]), 0
    while (elapsed := time.monotonic() - started) < seconds or not batches:
        handle_batch(reader, writer)
        batches += 1
    return float(batches * REQUESTS_IN_BATCH / elapsed)


def main(seconds: float) -> None:
    own_cpu, *other_cpus = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {own_cpu})
    start, rates = mmap.mmap(-1, TIME.size), mmap.mmap(-1, TIME.size * (len(other_cpus) + 1))
    workers = []
    for number, cpu in enumerate(other_cpus):
        if (worker := os.fork()) == 0:
            TIME.pack_into(rates, number * TIME.size, measure_rate(start, seconds))
            os._exit(0)
        os.sched_setaffinity(worker, {cpu})
        workers.append(worker)
    handle_batch(*os.pipe())
    TIME.pack_into(start, 0, time.monotonic())
    own_rate = measure_rate(start, seconds)
    if any(os.waitpid(worker, 0)[1] for worker in workers):
        raise SystemExit("a worker failed")
    print(f"{own_rate + sum(rate for (rate,) in TIME.iter_unpack(rates[:])):.2f} req/s")


main(float(sys.argv[1]))
