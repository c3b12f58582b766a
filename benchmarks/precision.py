"""Does sidelab_precision save reboots and keep its intervals honest? 5,000 seeded hosts of five configs."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
import pandas as pd
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis import precision
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame

from . import simulation, synthetic
from .result import Result

HOSTS = 5000
PRECISION_PCT, FIRST_ROUNDS, CAP = 1.0, 6, 100
# Of every ten hosts, each one's noise between trials.
NOISE = (*[0.005] * 6, *[0.01] * 3, 0.02)
WANTED_PCT = 95


def every_round(hosts: int, seed: int = 6) -> pd.DataFrame:
    """What each host would measure if it ran to the cap. The rule sees only the rounds that it asks for."""
    noise = np.resize(NOISE, hosts)
    return synthetic.fleet(hosts, simulation.TRUTHS, CAP, repeats=1, between=noise, within=0, seed=seed)


def by_the_rule(samples: pd.DataFrame) -> pd.DataFrame:
    ruled = frame.complete(samples.assign(precision_pct=PRECISION_PCT, first_rounds=FIRST_ROUNDS, max_rounds=CAP))
    taken = precision.count_rounds(ruled[ruled["round"] <= FIRST_ROUNDS], None, {})["rounds"]
    return ruled[ruled["round"] <= ruled["host"].map(taken).astype(float)]


def reaching(rows: pd.DataFrame) -> "pd.Series[bool]":
    """For each host, whether every interval of its report lies within the precision of its figure."""
    half_width = np.sqrt((100 + rows["ci_high_pct"]) / (100 + rows["ci_low_pct"]))
    narrow: pd.Series[bool] = half_width <= 1 + PRECISION_PCT / 100 + 1e-12
    return narrow.groupby(rows["host"]).all()


def smallest_fixed_count(samples: pd.DataFrame) -> int:
    def suffices(rounds: int) -> bool:
        return bool(100 * reaching(simulation.compared(samples[samples["round"] <= rounds])).mean() >= WANTED_PCT)

    return bisect_left(range(CAP + 1), True, lo=2, key=suffices)


def run() -> Iterator[Result]:
    samples = every_round(HOSTS)
    taken = by_the_rule(samples)
    analysis = analyse(taken)
    rows = analysis.rows[~analysis.rows["is_baseline"]]
    reached = reaching(rows)
    named = analysis.precision.loc[analysis.precision["outcome"] == precision.CAPPED, "host"]
    fixed = smallest_fixed_count(samples)
    # Each host has one more reboot, back to stock.
    reboots, fixed_reboots = len(taken) + HOSTS, HOSTS * (fixed * len(simulation.TRUTHS) + 1)
    ordinary = simulation.compared(taken, frame.PRECISION)
    yield Result("intervals that cover the truth", simulation.coverage(rows), "%", 94, 96)
    yield Result("the same trials, with ordinary t intervals", simulation.coverage(ordinary), "%")
    yield Result("hosts that reach ±1% on every row", 100 * reached.mean(), "%", WANTED_PCT)
    yield Result("hosts named as having hit the cap", len(named), "")
    yield Result(
        "hosts that miss ±1% unnamed, or are named in error", len({*named} ^ {*reached.index[~reached]}), "", None, 0
    )
    yield Result("rounds per host", analysis.precision["rounds"].mean(), "")
    yield Result("the smallest fixed count with which 95% of hosts reach ±1%", fixed, "")
    yield Result("reboots, against that count's", reboots / fixed_reboots, "x", None, 0.5)
