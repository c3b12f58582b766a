"""Does `sidelab history` find a step in the right month, and nothing in a flat history? 24 seeded monthly runs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.history.data import describe_history
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.study import Study
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence.dataset import Dataset
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.history.readings import Reading, list_readings
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.history.runs import Run, Visit
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.history.timeline import build_history
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame

from .result import Result

STEP_PCT, OVERHEAD_PCT = 5, 10
_VISIT = Visit("measured", "db", "CPU", "physical")


@dataclass(frozen=True)
class Scenario:
    months: int = 24
    # The pool's size, and how many of its hosts each run draws.
    hosts: int = 1
    drawn: int = 1
    rounds: int = 6
    workloads: int = 1
    # Standard deviations. All hosts and configs of a run share its day.
    days: float = 0.01
    between_hosts: float = 0.03
    trials: float = 0.01
    # Whether the step is in the second config's overhead. Otherwise both configs become slower.
    in_overhead: bool = False


def simulate(scenario: Scenario, steps: np.ndarray, seed: int) -> Iterator[list[int]]:
    """Yield the months in which each history shows a change. `steps` has each one's true month, or -1 for none."""
    random, s = np.random.default_rng(seed), scenario
    speeds = random.normal(0, s.between_hosts, (len(steps), s.hosts))
    shape = (len(steps), s.drawn, s.workloads, 2, s.rounds)
    history, place, workload, config, number = np.indices(shape).reshape(len(shape), -1)
    readings: dict[tuple[int, int], list[Reading]] = defaultdict(list)
    for month in range(s.months):
        host = random.random(speeds.shape).argsort(axis=1)[history, place]
        has_step = (steps[history] >= 0) & (month >= steps[history]) & (workload == 0) & (config >= s.in_overhead)
        noise = random.normal(0, s.days, (len(steps), s.workloads))[history, workload] + speeds[history, host]
        value = 100 * (1 + OVERHEAD_PCT / 100 * config) * (1 + STEP_PCT / 100 * has_step)
        value *= np.exp(noise + random.normal(0, s.trials, len(value)))
        labels = {"host": history * s.hosts + host, "workload": workload, "config": config}
        samples = pd.DataFrame({name: codes.astype(str) for name, codes in labels.items()})
        samples = samples.assign(metric="time", unit="s", better="lower", value=value, round=number + 1)
        # For speed, one analysis holds this month's run of every history. Each host is analysed on its own.
        for reading in list_readings(Study.ask(Dataset("", frame.complete(samples)))):
            readings[int(reading.host) // s.hosts, month].append(reading)
    for each in range(len(steps)):
        runs = [_make_run(month, readings[each, month]) for month in range(s.months)]
        yield [int(change["run"]) for change in describe_history(build_history(runs, []))["changes"]]


def _make_run(month: int, readings: list[Reading]) -> Run:
    date = datetime(2030 + month // 12, month % 12 + 1, 1, tzinfo=UTC)
    return Run(str(month), Path(), date, "measured", "", {each.host: _VISIT for each in readings}, readings)


def measure(scenario: Scenario, histories: int, seed: int = 1) -> tuple[float, float]:
    """Return how often a step is shown in its month and in no other, and how often a flat history shows a change."""
    # Any month but the first can have the step, the last one too.
    steps = np.resize(np.arange(1, scenario.months), histories)
    found = list(simulate(scenario, np.concatenate([steps, np.full(histories, -1)]), seed))
    right = sum(months == [step] for months, step in zip(found, steps, strict=False))
    return 100 * right / histories, 100 * sum(map(bool, found[histories:])) / histories


def run() -> Iterator[Result]:
    for what, scenario, histories, has_target in (
        ("1 host", Scenario(), 920, True),
        ("1 host, a step in an overhead", Scenario(in_overhead=True), 230, True),
        ("the same 6 hosts", Scenario(hosts=6, drawn=6, rounds=2), 230, True),
        ("12 of 100 hosts, drawn anew", Scenario(hosts=100, drawn=12, rounds=1), 230, True),
        ("1 host, 4 workloads", Scenario(workloads=4), 230, False),
        ("1 host, 3% between days", Scenario(days=0.03), 230, False),
        ("1 host, only 12 runs", Scenario(months=12), 220, False),
        ("1 host, only 6 runs", Scenario(months=6), 230, False),
    ):
        right, false = measure(scenario, histories)
        yield Result(f"{what}: 5% steps shown in their month alone", right, "%", 90 if has_target else None)
        yield Result(f"{what}: flat histories with a change", false, "%", None, 5)
