"""What a trial costs the controller, on 20 and on 200 hosts over real SSH whose boots are simulated."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from lab import site

from .plays import CHECKOUT, Cost, play
from .result import Result

SIZES, RUNS, FORKS = (20, 200), 3, 5
# Each host has one trial, and the last ones so many. While only they run, all that the controller does is trials.
LAST_TRIALS = 8
PINGS, PINGED = 8, 10
SETTINGS = {
    "sidelab_run": "bench",
    "sidelab_reboot_ok": True,
    "sidelab_matrix": [{"name": "Off", "cmdline": "mitigations=off"}],
    "sidelab_rounds": 1,
    "sidelab_at_once": "100%",
    "sidelab_settle": 0,
    "sidelab_workloads": [{"name": "w", "command": "true", "warmup": 0, "repeats": 1}],
}
Variables = Mapping[str, object]


@dataclass(frozen=True)
class Figures:
    ping_s: float
    trial_s: float
    host_s: float
    peak_mib: float


def run() -> Iterator[Result]:
    names = [f"host{number:03}" for number in range(max(SIZES))]
    with site.running(f"bench-{os.getpid()}", racked=names) as config:
        reach = {"ansible_ssh_common_args": f"-F {config}", "ansible_python_interpreter": "/usr/bin/python3"}
        runs: dict[int, list[Figures]] = {size: [] for size in SIZES}
        # The sizes take turns, so that a machine which drifts treats both alike.
        for number, size in product(range(1, RUNS + 1), SIZES):
            runs[size].append(figures := _of_a_run(names[:size], reach))
            yield Result(f"{size} hosts, run {number}: CPU per ping task", 1000 * figures.ping_s, "ms")
            yield Result(f"{size} hosts, run {number}: CPU per trial", 1000 * figures.trial_s, "ms")
        for size, three in runs.items():
            yield Result(f"{size} hosts: CPU per host, besides its trials", median(run.host_s for run in three), "s")
            yield Result(f"{size} hosts: peak memory", max(run.peak_mib for run in three), "MiB")
            ratio = median(run.trial_s / run.ping_s for run in three)
            yield Result(f"{size} hosts: trial / ping, median", ratio, "x", at_most=20)
        few_s, many_s = (median(run.trial_s for run in three) for three in runs.values())
        yield Result("CPU per trial, 200 hosts / 20: medians", many_s / few_s, "x", at_most=1.5)
        short_s, long_s = (_seconds_for(trials, names[0], reach) for trials in (10, 100))
        yield Result("100 trials on one host / 10 trials, in time", long_s / short_s, "x", at_most=12)


def _of_a_run(names: list[str], reach: Variables) -> Figures:
    """A new run, which takes every host through its session. Trials are costed at its end, where they are dearest."""
    last, ping_s = names[-FORKS:], _ping_s(names, reach)
    hosts = {name: {"sidelab_rounds": LAST_TRIALS} if name in last else None for name in names}
    with TemporaryDirectory() as scratch:
        cost = play(Path(scratch), CHECKOUT / "run-matrix.yml", hosts, {**SETTINGS, **reach}, FORKS)
        trial_s = _per_trial(cost, Path(scratch, "reports/bench/hosts"), last)
    besides_s = cost.cpu_s - trial_s * (len(names) - FORKS + FORKS * LAST_TRIALS)
    return Figures(ping_s, trial_s, besides_s / len(names), cost.peak_mib)


def _per_trial(cost: Cost, hosts: Path, last: list[str]) -> float:
    """From when all the last hosts have stored a trial until the first of them has stored its last."""
    stored = [sorted(path.stat().st_mtime for path in hosts.glob(f"{name}/trials/*"))[-LAST_TRIALS:] for name in last]
    others_done = max(path.stat().st_mtime for path in hosts.glob("*/status.json") if path.parent.name not in last)
    window = [max(others_done, *(moments[0] for moments in stored)), min(moments[-1] for moments in stored)]
    trials = sum(np.ptp(np.interp(window, moments, range(LAST_TRIALS))) for moments in stored)
    if window[0] >= window[1] or trials < FORKS:
        raise SystemExit("The last hosts hardly ran together. Is the machine busy?")
    times, used_s = np.array(cost.timeline).T
    return float(np.ptp(np.interp(window, times, used_s)) / trials)


def _seconds_for(trials: int, host: str, reach: Variables) -> float:
    with TemporaryDirectory() as scratch:
        variables = {**SETTINGS, **reach, "sidelab_rounds": trials}
        return play(Path(scratch), CHECKOUT / "run-matrix.yml", {host: None}, variables, FORKS).seconds


def _ping_s(names: list[str], reach: Variables) -> float:
    """One more task over open connections: starting Ansible and logging in are not counted for it."""
    costs = []
    with TemporaryDirectory() as scratch:
        for tasks in (1, 1 + PINGS):
            pings = [{"ansible.builtin.ping": None} for _ in range(tasks)]
            playbook = Path(scratch, "ping.yml")
            playbook.write_text(yaml.safe_dump([{"hosts": names[:PINGED], "gather_facts": False, "tasks": pings}]))
            costs.append(play(Path(scratch), playbook, dict.fromkeys(names), reach, FORKS).cpu_s)
    return (costs[1] - costs[0]) / (PINGS * PINGED)
