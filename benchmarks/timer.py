"""Sidelab's runner, with its timeout armed, against `hyperfine -N`: 30 shuffled pairs of each command."""

import json
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import noise
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import preparation, trial
from ansible_collections.sidelab.fleet.plugins.module_utils.runner.workspace import Workspace
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import selection, shipping
from scipy import stats

from .result import Result

PAIRS = 30
# On either side of a pair, which counts by the median of its repeats as a trial does.
WARMUP, REPEATS = 1, 3
SLEEP = "sleep 0.23"
COMPUTE = "awk 'BEGIN { for (i = 0; i < 5000000; i++) sum += i }'"

Timer = Callable[[int], list[float]]


def sidelab(command: str, scratch: Path) -> Timer:
    """A user's command as the operations `workspace` and `measure` prepare and run it."""
    context = selection.Context(scratch, str(scratch), WARMUP, REPEATS, timeout_s=3600)
    workloads = selection.parse([{"name": "timed", "command": command}], context)
    request: dict[str, object] = {"jobs": [asdict(each.job) for each in workloads], "secrets": {}, "login_uid": None}
    workspace = Workspace(str(scratch), "benchmark")
    workspace.open()
    shipping.pack(workloads, scratch / "files.tar")
    preparation.prepare(workspace, {**request, "archive": scratch / "files.tar"})

    def seconds(pair: int) -> list[float]:
        done = trial.advance(workspace, {**request, "trial": f"pair{pair}", "after_boot": False, "per_process": []})
        record = done["measured"]["workloads"]["timed"]
        if record["failure"]:
            raise SystemExit(f"{command} {record['failure']}")
        return [each["seconds"] for each in record["runs"] if not each["warmup"]]

    return seconds


def hyperfine(command: str, scratch: Path, pair: int) -> list[float]:
    export = scratch / f"pair{pair}.json"
    options = ["-N", "--style=none", f"--warmup={WARMUP}", f"--runs={REPEATS}", f"--export-json={export}"]
    subprocess.run(["hyperfine", *options, command], check=True, capture_output=True)
    return list(json.loads(export.read_text())["results"][0]["times"])


def compare(what: str, command: str, within_pct: float | None) -> Iterator[Result]:
    shuffler = random.Random(command)
    with tempfile.TemporaryDirectory() as scratch:
        timers: list[Timer] = [sidelab(command, Path(scratch)), partial(hyperfine, command, Path(scratch))]
        seconds = np.empty((len(timers), PAIRS))
        busy = []
        for pair in range(PAIRS):
            busy.append(noise.settle(0)["busy_cpus"])
            for side in shuffler.sample(range(len(timers)), len(timers)):
                seconds[side, pair] = statistics.median(timers[side](pair))
    ours, theirs = np.log(seconds)
    interval = stats.ttest_rel(ours, theirs).confidence_interval()
    bounds = (100 - within_pct, 100 + within_pct) if within_pct else (None, None)
    yield Result(f"{what}: hyperfine", 1000 * np.exp(theirs.mean()), "ms")
    yield Result(f"{what}: Sidelab", 1000 * np.exp(ours.mean()), "ms")
    yield Result(f"{what}: Sidelab against hyperfine", 100 * np.exp((ours - theirs).mean()), "%", *bounds)
    yield Result("  its 95% interval, from", 100 * np.exp(interval.low), "%")
    yield Result("  to", 100 * np.exp(interval.high), "%")
    yield Result("  kept busy by other processes, between pairs", statistics.mean(busy), "CPUs")


def run() -> Iterator[Result]:
    yield from compare(SLEEP, SLEEP, within_pct=1)
    yield from compare("a loop in awk", COMPUTE, within_pct=None)
