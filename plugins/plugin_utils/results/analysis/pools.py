"""Each config's overhead in each pool. The host is the unit of evidence, so intervals include how hosts differ."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...settings.table import MIN_POOL_HOSTS
from ..samples.frame import Codes, find_first_rows
from . import looks, resolution, statistics, verdicts
from .layout import Layout
from .statistics import NO_SPREAD, ROUNDED, Floats, compute_t_quantile
from .summaries import ALL_WORKLOADS

_LABELS = ["pool", "pool_id", "cpu", "machine", "config", "baseline", "is_baseline", "workload", "metric"]


@dataclass(frozen=True)
class Pools:
    # Like the analysis's rows, with one for each pool, config, workload and metric. `hosts` counts those with a result.
    rows: pd.DataFrame
    # One for each pool and config, over all workloads.
    summaries: pd.DataFrame
    # For each of the analysis's rows, its row in `rows`.
    row_of: Codes


def estimate_pools(rows: pd.DataFrame, summaries: pd.DataFrame, arranged: Layout, negligible_pct: float) -> Pools:
    pool_looks = looks.count_by_pool(rows, arranged.trials)
    pooled, row_of = _tabulate(rows, pool_looks)
    for flag in ("primary", "control", "control_workload", "counted"):
        pooled[flag] = np.bincount(row_of, rows[flag], len(pooled)) > 0
    pooled["shares_baseline_trials"] = np.bincount(row_of, ~rows["shares_baseline_trials"], len(pooled)) == 0
    pooled[["unit", "better"]] = rows[["unit", "better"]].iloc[pooled["first"]].to_numpy()
    values = arranged.values.assign(row=row_of[arranged.values["row"]])
    pooled = pooled.assign(**statistics.describe_counts(values, len(pooled)))
    _allow_for_rounding(pooled, values)
    # Where some values are zero, the hosts without a zero do not speak for the pool.
    pooled.loc[pooled["counted"], ["difference", "error", "df"]] = np.nan
    usable = rows["counted"] | rows["difference"].notna()
    pooled["hosts"] = np.bincount(row_of, usable, len(pooled)).astype(int)
    pooled = _add_verdicts(pooled, negligible_pct)
    verdicts.judge_counts(pooled)
    return Pools(pooled, _summarise(summaries, pooled, pool_looks, negligible_pct), row_of)


def combine_hosts(rows: pd.DataFrame, group: Codes, groups: int) -> pd.DataFrame:
    """Average the hosts' differences in each group, and return the error of that mean."""
    known = rows["difference"].notna().to_numpy()
    difference, error, df, rounds = rows.loc[known, ["difference", "error", "df", "rounds"]].to_numpy(float).T
    group = group[known]
    hosts, mean, scatter = statistics.compute_moments(group, difference, groups)

    def total(values: Floats) -> Floats:
        return np.asarray(np.bincount(group, values, groups), float)

    with np.errstate(divide="ignore", invalid="ignore"):
        # The variance of the mean: from the trials' noise, which is NaN unless every host has an interval, and in all.
        within, whole = total(error**2) / hosts**2, scatter / hosts
        within_df = total(error**2) ** 2 / total(error**4 / df)
        # The scatter of a few hosts may be small by luck. So it only adds to the noise that their trials show.
        few = (within > 0) & ((hosts < MIN_POOL_HOSTS) | (whole <= NO_SPREAD**2))
        between, between_df = np.fmax(whole - within, 0), np.fmax(hosts - 1, 1)
        few_df = (within + between) ** 2 / (within**2 / within_df + between**2 / between_df)
        half_width = np.hypot(
            compute_t_quantile(within_df) * np.sqrt(within), compute_t_quantile(between_df) * np.sqrt(between)
        )
        pooled_error = np.where(few, half_width / compute_t_quantile(few_df), np.sqrt(whole))
        pooled_df = np.where(few, few_df, between_df)
        if resolution.NOISE in rows:
            noise, bias = rows.loc[known, resolution.COLUMNS].to_numpy(float).T
            least = resolution.compute_least_error(np.sqrt(total(noise**2)) / hosts, total(bias) / hosts, pooled_df)
            pooled_error = np.maximum(pooled_error, least)
        tested = pooled_error > NO_SPREAD
        return pd.DataFrame(
            {
                "hosts": hosts.astype(int),
                "difference": mean,
                "error": np.where(tested, pooled_error, np.nan),
                "df": np.where(tested, pooled_df, np.nan),
                # The standard deviation between hosts, and the part of it that is the trials' noise.
                "spread": np.sqrt(np.where(few, within + between, whole) * hosts),
                "noise": np.sqrt(within * hosts),
                "noise_df": within_df,
                "rounds": np.nan_to_num(total(rounds) / hosts),
            }
        )


def _tabulate(rows: pd.DataFrame, pool_looks: Floats) -> tuple[pd.DataFrame, Codes]:
    table = np.asarray(rows.groupby(["pool_id", "workload", "metric"], sort=False).ngroup(), np.int64)
    seen = np.asarray(rows.groupby([table, "config"], sort=False).ngroup(), np.int64)
    first = find_first_rows(seen)
    order = np.lexsort((table[first], rows["pool_id"].to_numpy()[first]))
    first, row_of = first[order], np.argsort(order)[seen]
    pooled = rows[_LABELS].iloc[first].reset_index(drop=True).assign(table=table[first], first=first)
    pooled["base"] = np.flatnonzero(pooled["is_baseline"])[pd.factorize(pooled["table"])[0]]
    pooled["looks"] = pool_looks[pooled["pool_id"]]
    pooled["same_state"] = np.bincount(row_of, rows["same_state_as"] != rows["baseline"], len(pooled)) == 0
    return pd.concat([pooled, combine_hosts(rows, row_of, len(pooled))], axis=1), row_of


def _allow_for_rounding(pooled: pd.DataFrame, values: pd.DataFrame) -> None:
    """Widen the interval where all hosts print the same coarse value. More hosts do not average that error away."""
    row, value = values["row"].to_numpy(), values["value"].to_numpy()
    bound = statistics.bound_rounding(row, value, pooled["table"].to_numpy()).bias
    hosts = pooled["hosts"].to_numpy(float)
    df = pooled["df"].fillna(pooled["hosts"].clip(lower=2) - 1).to_numpy(float)
    least = statistics.compute_rounding_error(bound, bound[pooled["base"]], hosts, df)
    rounded = (hosts >= 2) & ~pooled["is_baseline"] & (least > pooled["error"].fillna(NO_SPREAD))
    pooled["error"], pooled["df"] = pooled["error"].mask(rounded, least), pooled["df"].mask(rounded, df)
    pooled["test"] = np.where(rounded, ROUNDED, "")


def _add_verdicts(pooled: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    judged = verdicts.add_verdicts(pooled, negligible_pct).drop(columns="rounds_needed")
    judged["verdict"] = judged["verdict"].where(judged["hosts"] > 0, verdicts.MISSING)
    return judged.assign(p_report=statistics.adjust_holm(judged["p"].to_numpy()))


def _summarise(
    summaries: pd.DataFrame, pooled: pd.DataFrame, pool_looks: Floats, negligible_pct: float
) -> pd.DataFrame:
    # A host that lacks a workload has a mean over other workloads than the rest.
    whole = summaries[summaries["workloads"] == summaries.groupby("pool_id")["workloads"].transform("max")]
    found, _ = _tabulate(whole.assign(workload=ALL_WORKLOADS, metric=""), pool_looks)
    found["workloads"] = whole["workloads"].to_numpy()[found["first"]]
    coarse = pooled[pooled["primary"] & (pooled["test"] == ROUNDED)].groupby(["pool_id", "config"])
    least = found[["pool_id", "config", "workloads"]].join(
        coarse.agg(error=("error", "sum"), df=("df", "min")), on=["pool_id", "config"]
    )
    found["error"] = np.fmax(found["error"], least["error"] / least["workloads"])
    found["df"] = found["df"].fillna(least["df"])
    return _add_verdicts(found, negligible_pct)
