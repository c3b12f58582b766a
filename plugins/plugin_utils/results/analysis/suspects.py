"""Find results that should not be trusted as they are, and give the cause and the remedy for each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.text import some
from . import statistics
from .verdicts import FASTER, SLOWER, to_percent

# Drift and stray trials count once they are this many times the negligible margin.
MARGINS = 3
# The chance, over the whole report, of each kind of false warning.
FALSE_ALARM = 0.01


@dataclass(frozen=True)
class Suspicion:
    kind: str
    host: str
    cause: str
    remedy: str


@dataclass(frozen=True)
class _NoiseRule:
    kind: str
    column: str
    above: float
    cause: str
    remedy: str


_NOISE_RULES = (
    _NoiseRule(
        "steal",
        "steal_pct",
        2,
        "the hypervisor took up to {:.0f}% of the CPU time",
        "Measure on a dedicated host, or when its neighbours are idle.",
    ),
    _NoiseRule(
        "throttling",
        "throttle_events",
        0,
        "the CPU throttled itself for heat, up to {:.0f} times a workload,",
        "Check the cooling, or turn turbo off for the run.",
    ),
    _NoiseRule(
        "busy",
        "busy_cpus",
        0.5,
        "other processes kept up to {:.1f} CPUs busy",
        "Stop the host's other work for the run.",
    ),
)


def find(rows: pd.DataFrame, trials: pd.DataFrame, negligible_pct: float) -> list[Suspicion]:
    least = MARGINS * np.log1p(negligible_pct / 100)
    trials = trials.assign(table=rows["table"].to_numpy()[trials["row"]])
    primary = trials[rows["primary"].to_numpy()[trials["row"]]]
    return [
        *_warn_of_drift(rows, primary[primary["round"].notna()], least),
        *_warn_of_blocks(rows, primary[primary["round"].notna()]),
        *_warn_of_outliers(rows, primary, least),
        *warn_of_noise(rows, trials),
        *_warn_of_unexpected(rows, negligible_pct),
    ]


def _warn_of_drift(rows: pd.DataFrame, trials: pd.DataFrame, least: float) -> Iterator[Suspicion]:
    """Regress each table's trials on the round, within configs."""
    by_row = trials.groupby("row")
    x, y = (trials[name] - by_row[name].transform("mean") for name in ("round", "cost"))
    by_table = trials.assign(xx=x * x, xy=x * y, yy=y * y).groupby("table")
    sums = by_table[["xx", "xy", "yy"]].sum()
    df = by_table.size() - by_table["row"].nunique() - 1
    sums = sums[(by_table["round"].nunique() >= 3) & (df > 0) & (sums["xx"] > 0)]
    df = df[sums.index]
    slope = sums["xy"] / sums["xx"]
    error = np.sqrt(((sums["yy"] - slope * sums["xy"]) / df / sums["xx"]).clip(lower=1e-30))
    p = statistics.compute_two_sided_p((slope / error).to_numpy(), np.asarray(df, float))
    total = slope * (by_table["round"].max() - by_table["round"].min())[sums.index]
    # Corrected for the number of tables, or a large fleet would always have some.
    drifting = total[(p * len(p) < FALSE_ALARM) & (total.abs() > least)]
    named = rows.loc[by_table["row"].first()[drifting.index]]
    for host, workload, change in zip(named["host"], named["workload"], drifting, strict=True):
        yield Suspicion(
            "drift",
            host,
            f"{workload} became {_describe_change(change)} from the first round to the last, in all configs together.",
            "Pairing by round removes most of this. Look for heat, a filling disk or a growing data set.",
        )


def _warn_of_blocks(rows: pd.DataFrame, trials: pd.DataFrame) -> Iterator[Suspicion]:
    for host, configs, drifts in _find_blocks(rows, trials):
        names = some([f"'{config}'" for config in configs])
        cause = f"{names} ran at other times than the baseline, not shuffled with it."
        if drifts:
            moved = some([f"{workload} was {_describe_change(change)}" for workload, change in drifts.items()], 6)
            cause += f" When the first block came back at the end, {moved} than at the start."
        yield Suspicion("unshuffled", host, cause, "Trust no difference between blocks that is smaller than the drift.")


def _warn_of_outliers(rows: pd.DataFrame, trials: pd.DataFrame, least: float) -> Iterator[Suspicion]:
    """Compare each trial with the other trials of its config. The spread is the table's, without that trial."""
    row, table, cost = (trials[name].to_numpy() for name in ("row", "table", "cost"))
    n, mean, _ = statistics.compute_moments(row, cost, len(rows))
    size, residual = n[row], cost - mean[row]
    df = np.bincount(table, 1 - 1 / size)[table].astype(float) - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = residual * size / (size - 1)
        others = (np.bincount(table, residual**2)[table] - residual * distance) / df
        t = distance / np.sqrt(np.maximum(others, 1e-30) * size / (size - 1))
    far = np.flatnonzero((size >= 3) & (np.abs(distance) > least) & (np.abs(t) > 3))
    far = far[statistics.compute_two_sided_p(t[far], df[far]) * len(trials) < FALSE_ALARM]
    named = rows.loc[row[far]]
    found = zip(
        named["host"], named["workload"], named["config"], trials["round"].iloc[far], distance[far], strict=True
    )
    for host, workload, config, number, change in found:
        which = "in one trial" if np.isnan(number) else f"in round {number:.0f}"
        yield Suspicion(
            "outlier",
            host,
            f"{workload} under '{config}' was {_describe_change(change)} {which} than in its other trials.",
            "The trial is kept, and widens the interval. See what else ran then, and add rounds.",
        )


def warn_of_noise(rows: pd.DataFrame, trials: pd.DataFrame) -> Iterator[Suspicion]:
    for rule in _NOISE_RULES:
        hit = trials[trials[rule.column] > rule.above]
        hit = hit.assign(**{name: rows[name].to_numpy()[hit["row"]] for name in ("host", "config")})
        by_host = hit.groupby("host", sort=False)
        for host, worst, configs in zip(
            by_host.size().index, by_host[rule.column].max(), by_host["config"].unique(), strict=True
        ):
            where = some([f"'{config}'" for config in configs])
            yield Suspicion(rule.kind, str(host), f"{rule.cause.format(worst)} in trials of {where}.", rule.remedy)


def _warn_of_unexpected(rows: pd.DataFrame, negligible_pct: float) -> Iterator[Suspicion]:
    moved = rows[rows["verdict"].isin([SLOWER, FASTER]) & (rows["overhead_pct"].abs() > negligible_pct)]
    is_equivalent = moved["same_state_as"] == moved["baseline"]
    for row in moved[(moved["control"] & moved["primary"]) | is_equivalent].to_dict("records"):
        change = f"{row['workload']} is {_describe_change(row['difference'])} under '{row['config']}'"
        if row["same_state_as"] == row["baseline"]:
            cause = f"{change}, which the kernel reports as the same state as the baseline."
            yield Suspicion("noise_floor", row["host"], cause, "Trust no smaller difference on this host.")
        else:
            yield Suspicion(
                "control",
                row["host"],
                f"the control workload {change}, although it does not enter the kernel.",
                "Something else changed with the config, such as clock speed. Discount the other rows by as much.",
            )


def _describe_change(log_ratio: float) -> str:
    return f"{abs(float(to_percent(np.array(log_ratio)))):.1f}% {'slower' if log_ratio > 0 else 'faster'}"


def _find_blocks(rows: pd.DataFrame, trials: pd.DataFrame) -> Iterator[tuple[str, list[str], dict[str, float]]]:
    """Find configs that share no round with their baseline, because they ran in blocks as BIOS versions do.

    Yield the host, those configs, and each workload's drift as a log ratio.
    `trials` must belong to primary metrics and have a round.
    """
    row, rounds = trials["row"].to_numpy(), trials["round"].to_numpy()
    base = rows["base"].to_numpy()[row]
    beside = pd.MultiIndex.from_arrays([base, rounds]).isin(pd.MultiIndex.from_arrays([row, rounds]))
    has_rounds = np.bincount(row, minlength=len(rows)) > 0
    apart = has_rounds & has_rounds[rows["base"].to_numpy()] & (np.bincount(row, beside, len(rows)) == 0)
    concerned = trials[trials["table"].isin(rows.loc[apart, "table"])]
    drifts = {table: _measure_block_drift(table_trials) for table, table_trials in concerned.groupby("table")}
    for host, found in rows[apart].groupby("host", sort=False):
        drift = {name: drifts[table] for name, table in zip(found["workload"], found["table"], strict=True)}
        known = {name: change for name, change in drift.items() if not math.isnan(change)}
        yield str(host), list(found["config"].unique()), known


def _measure_block_drift(trials: pd.DataFrame) -> float:
    """Return how much the configs of the first block changed between the start of the run and its end."""
    first = trials["row"].isin(trials.loc[trials["round"] == trials["round"].min(), "row"])
    own, between = trials[first], trials.loc[~first, "round"]
    early, late = own[own["round"] < between.min()], own[own["round"] > between.max()]
    return float((late.groupby("row")["cost"].mean() - early.groupby("row")["cost"].mean()).mean())
