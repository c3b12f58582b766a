"""Known costs, and real per-process mitigations, as run-matrix.yml splits them into user, kernel and waiting."""

import json
import shlex
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from . import plays
from .result import Result

PARTS = {"user": "user_elapsed_pct", "kernel": "system_elapsed_pct", "sleep": "waiting_pct"}
# One unit of work takes 0.1 s of user time. In the config Costly it takes as much again, in one of three ways.
WORK = """
import os, sys, time
def burn(step):
    end = time.process_time() + 0.1
    while time.process_time() < end:
        step()
def compute():
    sum(range(20000))
def call():
    os.urandom(2**18)
costs = {"user": lambda: burn(compute), "kernel": lambda: burn(call), "sleep": lambda: time.sleep(0.1)}
started, units = time.monotonic(), 0
while time.monotonic() - started < 0.75 if sys.argv[2] == "fixed time" else units < 3:
    burn(compute)
    if os.environ["SIDELAB_CONFIG"] == "Costly":
        costs[sys.argv[1]]()
    units += 1
print(units / (time.monotonic() - started))
"""
RATE = [{"name": "speed", "unit": "ops/s", "pattern": r"(\S+)"}]


def explain(**settings: object) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "work.py").write_text(WORK)
        variables = {f"sidelab_{name}": value for name, value in {"run": "split", **settings}.items()}
        plays.play(
            folder, plays.CHECKOUT / "run-matrix.yml", {"localhost": {"ansible_connection": "local"}}, variables, 1
        )
        return list(json.loads((folder / "reports/split/overhead.json").read_text())["explain"])


def split_known_costs() -> Iterator[Result]:
    workloads = [
        {"name": f"{kind}, {length}", "command": shlex.join([sys.executable, "-BES", "work.py", kind, length])}
        | ({"metrics": RATE} if length == "fixed time" else {})
        for length, kind in product(("fixed work", "fixed time"), PARTS)
    ]
    matrix = [{"name": "Plain"}, {"name": "Costly"}]
    for row in explain(matrix=matrix, workloads=workloads, rounds=4, warmup=0, repeats=1):
        kind = row["workload"].partition(",")[0]
        # The true cost is 100%.
        yield Result(f"+100% in {row['workload']}: found there", row[PARTS[kind]], "%", 90, 110)
        elsewhere = max(abs(row[part]) for other, part in PARTS.items() if other != kind)
        yield Result("  the larger of the other two parts", elsewhere, "%", at_most=10)
        # On a busy machine the extra work also waits for a CPU. That moves the parts above, but not these.
        for mode, field in (("user", "user_pct"), ("kernel", "system_pct")):
            truth = 100 if mode == kind else 0
            yield Result(f"  extra {mode} time, of the baseline's CPU time", row[field], "%", truth - 10, truth + 10)


def split_mitigations() -> Iterator[Result]:
    """The plan leaves out a config for which this kernel has no switch."""
    expected = {("SSBD", "compute"): "user", ("IBPB/STIBP", "context_switch"): "kernel"}
    for row in explain(matrix="per_process", workloads=["compute", "context_switch"]):
        if kind := expected.get((row["config"], row["workload"])):
            yield Result(f"{row['config']} on {row['workload']}: overhead", row["overhead_pct"], "%")
            # Some CPUs pay nothing for a switch, and then there is nothing to split.
            if row["verdict"] == "slower":
                share = row["user_pct" if kind == "user" else "system_pct"] / (row["user_pct"] + row["system_pct"])
                yield Result(f"  the share of its extra CPU time that is {kind} time", 100 * share, "%", 55)


def run() -> Iterator[Result]:
    yield from split_known_costs()
    yield from split_mitigations()
