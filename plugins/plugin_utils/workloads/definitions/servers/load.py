"""Load a built-in server for one step, and print its latencies: load.py postgres|http|redis CONNECTIONS

With SIDELAB_RATE the load is open-loop, and latency counts from when a request was due.
"""

from __future__ import annotations

import bisect
import itertools
import math
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

PERCENTILES = (50, 90, 95, 99, 99.9)
# Each thread has a queue of its own, and needs enough connections for bursts.
CONNECTIONS_PER_THREAD = 16
# A service does not sustain the rate, however lax the limit is, if it leaves this share of the requests unsent and
# every request in the last quarter had to wait for half that share of the step. A short stall does only the first.
BEHIND_SHARE = 0.01
# The generator is at its limit if a thread is this busy, or if the fastest round trip would fill this share of the
# connections.
BUSY_SHARE, CONNECTIONS_SHARE = 0.9, 0.5
# pgbench's first second is not counted: it connects, and the new backends' caches are cold.
LEAD_S = 1
# How many transactions pgbench logs at most. Without a rate it logs this share.
MAX_LOGGED, CLOSED_LOOP_SAMPLING = 100_000, 0.2
# A gap at the end of a thread's log in which fewer transactions than these were due may be chance.
CHANCE_GAP = 20


class Step(NamedTuple):
    # By kind of request, how many took each number of microseconds.
    latencies: dict[str, Counter[float]]
    unsent_share: float
    fastest_s: float
    # The shortest wait for a connection in the step's last quarter, in the thread that was furthest behind.
    least_wait_s: float
    busy_share: float


def run(command: list[str], **env: str) -> str:
    done = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True, check=False)
    if done.returncode:
        # pgbench's last line only says that it gave up.
        sys.exit((done.stderr.strip().splitlines() or [f"{command[0]} ended with status {done.returncode}"])[0])
    return done.stdout


def run_arrivals(protocol: str, rate: int, seconds: int, connections: int, threads: int) -> Step:
    place = [os.environ["SIDELAB_TARGET"], os.environ["SIDELAB_PORT"]]
    output = run(["./arrivals", protocol, *place, *map(str, (rate, seconds, connections, threads))])
    latencies: dict[str, Counter[float]] = {}
    for kind, microseconds, count in re.findall(r"^latency (\S+) (\S+) (\S+)", output, re.MULTILINE):
        latencies.setdefault(kind, Counter())[float(microseconds)] += int(count)
    rows = [[*map(float, line.split()[1:])] for line in output.splitlines() if line.startswith("thread")]
    answered, unsent, fastest, waits, cpu_s = zip(*rows)
    unsent_share = sum(unsent) / max(1, sum(answered) + sum(unsent))
    return Step(latencies, unsent_share, min(fastest), max(waits), max(cpu_s) / seconds)


def run_pgbench(rate: int, seconds: int, connections: int, threads: int) -> Step:
    for old in Path().glob("latencies.*"):
        old.unlink()
    sampling = min(1, MAX_LOGGED / (rate * seconds)) if rate else CLOSED_LOOP_SAMPLING
    lead_s = LEAD_S if rate else 0
    for name in ("PGSERVICE", "PGOPTIONS", "PGHOSTADDR", "PGSSLMODE"):
        os.environ.pop(name, None)
    command = [
        *("pgbench", "--builtin", "select-only" if os.environ["PARAM_MODE"] == "read_only" else "tpcb-like"),
        *("--no-vacuum", f"--client={connections}", f"--jobs={threads}", f"--time={lead_s + seconds}"),
        *("--log", "--log-prefix=latencies", f"--sampling-rate={sampling:.9f}", *([f"--rate={rate}"] if rate else [])),
        *("--host", os.environ["SIDELAB_TARGET"], "--port", os.environ["SIDELAB_PORT"], "--username=client"),
        "postgres",
    ]
    password = os.environ.get("SIDELAB_KEY") or Path("password").read_text().strip()
    launched = time.time()
    summary = run(command, PGPASSWORD=password, PGCONNECT_TIMEOUT="10")
    ended, used = time.time(), os.times()
    print(summary)
    if failed := re.search(r"^number of failed transactions: [1-9].*", summary, re.MULTILINE):
        sys.exit(failed[0])
    step = read_logs(sorted(Path().glob("latencies.*")), rate * sampling, launched + lead_s + seconds, ended, lead_s)
    return step._replace(busy_share=(used.children_user + used.children_system) / threads / (lead_s + seconds))


def read_logs(logs: list[Path], logged_rate: float, end: float, ended: float, lead_s: float) -> Step:
    """Read pgbench's log of each thread. The load was due until `end`, and pgbench had exited at `ended`.

    When its time is up, pgbench drops what was due but not sent. Those would be the slowest of all, so they are added.
    """
    latencies: Counter[float] = Counter()
    unsent, fastest, least_wait = 0, math.inf, 0.0
    for log in logs:
        # Each line has the client, a count, the latency, the script, the time of the answer, and with a rate the lag.
        rows = [[*map(int, line.split()[2:7])] for line in log.read_text().splitlines()]
        due = [row[2] + (row[3] - row[0]) / 1e6 for row in rows]
        first = min(due, default=0) + lead_s / 2
        latencies.update(row[0] for row, time_due in zip(rows, due) if time_due >= first)
        if logged_rate and rows:
            fastest = min(fastest, min(row[0] - row[4] for row in rows) / 1e6)
            late = (row[4] / 1e6 for row, at in zip(rows, due) if 4 * (end - at - row[4] / 1e6) < end - first)
            least_wait = max(least_wait, min(late, default=math.inf))
            gap_s = end - max(due)
            if (dropped := int(gap_s * logged_rate / len(logs))) >= CHANCE_GAP:
                latencies.update(1e6 * (ended - end + gap_s * number / dropped) for number in range(dropped))
                unsent += dropped
    return Step({"all": latencies}, unsent / max(1, sum(latencies.values())), fastest, least_wait, 0)


def print_latencies(label: str, latencies: Counter[float]) -> None:
    values = sorted(latencies)
    ranks = list(itertools.accumulate(latencies[value] for value in values))
    for percent in PERCENTILES:
        print(f"{label}p{percent:g} = {values[bisect.bisect_left(ranks, ranks[-1] * percent / 100)] / 1000:.4f} ms")
    print(f"{label}mean = {sum(value * count for value, count in latencies.items()) / ranks[-1] / 1000:.4f} ms")


def main(protocol: str, connections: int) -> None:
    rate, seconds = int(os.environ.get("SIDELAB_RATE", 0)), int(os.environ["PARAM_SECONDS"])
    threads = min(int(os.environ["SIDELAB_CPUS"]), max(1, connections // (CONNECTIONS_PER_THREAD if rate else 1)))
    if protocol == "postgres":
        step = run_pgbench(rate, seconds, connections, threads)
    else:
        step = run_arrivals(protocol, rate, seconds, connections, threads)
    if not any(step.latencies.values()):
        sys.exit("no request was answered")
    print_latencies("", sum(step.latencies.values(), Counter()))
    for kind in step.latencies if protocol == "redis" else ():
        print_latencies(f"{kind} ", step.latencies[kind])
    if not rate:
        return
    if step.busy_share >= BUSY_SHARE:
        print(
            f"generator saturated: its threads were {min(1, step.busy_share):.0%} busy. Use load_from, with more CPUs"
        )
    elif CONNECTIONS_SHARE * connections <= rate * (1 - step.unsent_share) * step.fastest_s < math.inf:
        parameter = "connections" if protocol == "http" else "clients"
        print(f"generator saturated: its {connections} connections are too few for this rate. Raise {parameter}")
    if step.unsent_share > BEHIND_SHARE and step.least_wait_s > BEHIND_SHARE / 2 * seconds:
        sys.exit(f"the server fell behind, and {step.unsent_share:.0%} of the requests were still queued at the end")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
