"""Split each row's extra time into user, kernel and waiting.

A trial's time for one unit of work comes from its primary metric. That time, multiplied by the CPUs that it kept busy,
is its CPU time for that unit. So it makes no difference whether a workload does fixed work or runs for a fixed time.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import exprel

from ...common.metric import HIGHER, is_latency
from ..samples import frame
from . import pools, reused_trials, statistics
from .run import Analysis
from .statistics import Floats
from .verdicts import INCONCLUSIVE, to_percent

# The extra CPU time as a share of the baseline's CPU time, and then the three parts that add up to the overhead.
CPU_PARTS, TIME_PARTS = ("user", "system"), ("user_elapsed", "system_elapsed", "waiting")
EVENTS = ("switches", "faults", "interrupts")
WAITS = ("iowait", "steal", "interrupt")
# Why a row has no split.
NO_COUNTERS, TOO_SHORT, OUTSIDE = "no counters", "too short", "outside"
NOT_PER_WORK, SEVERAL_PARTS, PARTLY_TIMED = "not per work", "several parts", "partly timed"
# The kernel tells user from system time by sampling, 100 to 1,000 times a second.
MIN_COUNTED_S = 0.04
# A counter above this is damaged.
MAX_RATE = 1e15
_NOT_PER_WORK = re.compile(r"\bp\d\d|percentile|\bmax|\bworst|\bSLO\b", re.IGNORECASE)
_SUBJECT = ["config", "baseline", "workload", "metric", "overhead_pct", "verdict"]


@dataclass(frozen=True)
class Splits:
    """Both have the subject's labels, an `obstacle` or the figures, and the index of their rows in the analysis."""

    hosts: pd.DataFrame
    # Only the pools in which several hosts have a split.
    pools: pd.DataFrame


def split_time(analysis: Analysis) -> Splits | None:
    """Return None if no trial has counters."""
    rows, trials = analysis.rows, analysis.trials
    if not {*frame.COUNTERS, "counted_for"} <= {*trials}:
        return None
    trials = reused_trials.add_reused_trials(rows, trials)
    trials = trials[trials[list(frame.COUNTERS)].apply(lambda column: column.between(0, MAX_RATE)).all(axis=1)]
    compared = rows[rows["primary"] & ~rows["is_baseline"] & ~rows["shares_baseline_trials"]].dropna(
        subset="difference"
    )
    hosts = compared[["host", "kernel", "cpu", "pool", *_SUBJECT]].assign(
        obstacle=_find_obstacles(compared, rows, trials)
    )
    usable = compared[hosts["obstacle"] == ""]
    parts, facts = _estimate(usable, trials)
    hosts = hosts.join(_tabulate(parts, facts))

    return Splits(hosts, _split_pools(analysis, usable, parts, facts))


def _split_pools(
    analysis: Analysis, usable: pd.DataFrame, parts: dict[str, pd.DataFrame], facts: pd.DataFrame
) -> pd.DataFrame:
    pool_row, pooled = analysis.pools.row_of[usable.index], analysis.pools.rows

    def combine(part: pd.DataFrame) -> pd.DataFrame:
        return pools.combine_hosts(part, pool_row, len(pooled))

    def scale(part: pd.DataFrame, factor: Floats) -> pd.DataFrame:
        return part.assign(difference=part["difference"] * factor, error=part["error"] * factor)

    # A pool's overhead is a geometric mean. So the parts are averaged as shares of each host's log ratio.
    whole = combine(usable)
    to_log, from_log = 1 / exprel(usable["difference"].to_numpy()), exprel(whole["difference"].to_numpy())
    combined = {name: combine(parts[name]) for name in CPU_PARTS}
    combined |= {name: scale(combine(scale(parts[name], to_log)), from_log) for name in TIME_PARTS}
    # If some hosts have no split, the row speaks only for the others, and only where they show a cost themselves.
    is_shown = whole["difference"] > statistics.compute_t_quantile(whole["df"].to_numpy()) * whole["error"]
    by_pool = pooled[["pool", *_SUBJECT]].assign(
        hosts=whole["hosts"],
        obstacle="",
        overhead_pct=to_percent(whole["difference"].to_numpy()),
        verdict=np.where((whole["hosts"] == pooled["hosts"]) | is_shown, pooled["verdict"], INCONCLUSIVE),
    )
    return by_pool[by_pool["hosts"] > 1].join(_tabulate(combined, facts.groupby(pool_row).median()))


def _find_obstacles(compared: pd.DataFrame, rows: pd.DataFrame, trials: pd.DataFrame) -> np.ndarray:
    scope = trials["counted_for"]
    shares = trials.assign(whole=scope == frame.WHOLE_HOST, busy=scope == frame.BUSY_HOST)
    means = shares.groupby("row")[["counted_s", "user_cpus", "system_cpus", "whole", "busy"]].mean()
    own, base = (means.reindex(side).set_axis(compared.index) for side in (compared.index, compared["base"]))
    latencies = compared["metric"].map(is_latency).astype(bool) & (compared["better"] != HIGHER)
    obstacles = {
        NOT_PER_WORK: latencies | compared["metric"].map(lambda name: bool(_NOT_PER_WORK.search(name))).astype(bool),
        NO_COUNTERS: own["counted_s"].isna() | base["counted_s"].isna(),
        OUTSIDE: (own["busy"] + base["busy"] > 0) | ~(own["whole"] + base["whole"]).isin([0, 2]),
        TOO_SHORT: own["counted_s"] < MIN_COUNTED_S,
        SEVERAL_PARTS: _has_unlike_parts(compared, rows),
        PARTLY_TIMED: _is_partly_timed(compared, own, base),
    }
    return np.select([each.to_numpy(bool) for each in obstacles.values()], list(obstacles), "")


def _has_unlike_parts(compared: pd.DataFrame, rows: pd.DataFrame) -> "pd.Series[bool]":
    """Find workloads whose rates, such as a disk's profiles, come from different parts of a run and moved apart."""
    keys = ["member", "workload", "unit"]
    rates = rows[rows["better"] == HIGHER].groupby(keys)["difference"].mean().rename("whole_run")
    gap = compared[keys].join(rates, on=keys)["whole_run"] - compared["difference"]
    return gap.abs() > compared["difference"].abs() / 3


def _is_partly_timed(compared: pd.DataFrame, own: pd.DataFrame, base: pd.DataFrame) -> "pd.Series[bool]":
    """Find runs that idle outside what their metric times, which would look like waiting.

    A run of fixed work grows as much as its metric, and a run of fixed time not at all. These lie between.
    """
    growth = (own["counted_s"] / base["counted_s"] - 1) / (compared["overhead_pct"] / 100)
    return growth.between(0.2, 0.75) & (base["user_cpus"] + base["system_cpus"] < 0.8)


def _estimate(usable: pd.DataFrame, trials: pd.DataFrame) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Return each part with its error, and the facts that may account for it."""
    # Each comparison gets its own copy of the baseline's trials, under an even number. Its config's is the next one.
    sides = np.column_stack([usable["base"], usable.index]).ravel().astype(np.int64)
    both = pd.DataFrame({"side": np.arange(len(sides)), "row": sides}).merge(trials)
    side = both["side"].to_numpy()
    pair, is_base = side // 2, side % 2 == 0

    def mean(values: Floats) -> Floats:
        return statistics.compute_moments(side, values, len(sides))[1]

    # The unit of time is the baseline's value in the report, which is a geometric mean.
    cost = both["cost"].to_numpy()
    per_work = {name: both[name].to_numpy() * np.exp(cost - mean(cost)[::2][pair]) for name in frame.COUNTERS}
    # To first order, so that its mean is the report's and the parts add up to the overhead.
    time = np.where(is_base, 1, np.exp(usable["difference"].to_numpy())[pair]) * (1 + cost - mean(cost)[side])
    user, system = per_work["user_cpus"], per_work["system_cpus"]
    cpu = user + system
    # A workload that keeps several CPUs busy shares its extra CPU time between them.
    elapsed = np.where(mean(cpu)[::2][pair] > 1, cpu, time)

    def grow(values: Floats, whole: Floats) -> tuple[Floats, Floats]:
        """Return the growth as a share of the baseline's `whole`, and each trial's term in it (the delta method)."""
        scale = mean(whole)[::2]
        scale = np.where(scale > 0, scale, np.nan)
        share = (mean(values)[1::2] - mean(values)[::2]) / scale
        return share, (values + is_base * share[pair] * whole) / scale[pair]

    def with_error(share: Floats, terms: Floats) -> pd.DataFrame:
        found = statistics.compare(both.assign(row=side, cost=terms), np.arange(len(sides)) // 2 * 2)[1::2]
        return found[["error", "df", "rounds"]].set_axis(usable.index).assign(difference=share)

    (longer, longer_terms), (busier, busier_terms) = grow(time, time), grow(cpu, elapsed)
    grown = [grow(user, cpu), grow(system, cpu), grow(user, elapsed), grow(system, elapsed)]
    grown.append((longer - busier, longer_terms - busier_terms))
    facts = {f"{name}_wait_pct": 100 * grow(per_work[f"{name}_cpus"], elapsed)[0] for name in WAITS}
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, events in ((name, per_work[f"{name}_per_s"]) for name in EVENTS):
            facts[f"{name}_per_s"] = mean(both[f"{name}_per_s"].to_numpy())[1::2]
            facts[f"{name}_growth_pct"] = 100 * grow(events, events)[0]
            facts[f"{name}_extra_us"] = 1e6 * (mean(system)[1::2] - mean(system)[::2]) / mean(events)[1::2]
        facts["baseline_user_pct"] = 100 * mean(user)[::2] / mean(cpu)[::2]
        disk = mean(per_work["disk_bytes_per_s"])
        facts["baseline_disk_pct"] = 100 * disk[::2] / disk[1::2]
    busy = mean((both["user_cpus"] + both["system_cpus"]).to_numpy())
    facts |= {"baseline_own_cpus": busy[::2], "own_cpus": busy[1::2]}
    cpus = mean(both["usable_cpus"].to_numpy())
    facts |= {"baseline_cpus": cpus[::2], "cpus": cpus[1::2]}
    facts |= {name: mean(both[name].to_numpy())[1::2] for name in ("disk_bytes_per_s", "other_cpus")}
    facts["whole_host"] = mean(np.where(both["counted_for"] == frame.WHOLE_HOST, 1.0, 0.0))[1::2]
    parts = {name: with_error(*each) for name, each in zip((*CPU_PARTS, *TIME_PARTS), grown, strict=True)}
    return parts, pd.DataFrame(facts, usable.index)


def _tabulate(parts: dict[str, pd.DataFrame], facts: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name, part in parts.items():
        half_width = statistics.compute_t_quantile(part["df"].to_numpy()) * part["error"]
        columns[f"{name}_pct"] = 100 * part["difference"]
        columns[f"{name}_low_pct"] = 100 * (part["difference"] - half_width)
        columns[f"{name}_high_pct"] = 100 * (part["difference"] + half_width)
    return pd.DataFrame(columns).join(facts).replace([np.inf, -np.inf], np.nan)
