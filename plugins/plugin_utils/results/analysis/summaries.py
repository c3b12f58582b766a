"""One figure per host and config: the geometric mean over the workloads' primary metrics, without the controls."""

import numpy as np
import pandas as pd

from . import resolution, statistics, verdicts
from .layout import NO_BOOT

# The workload of a figure over all of them. No real workload has an empty name.
ALL_WORKLOADS = ""
_CARRIED = [
    *("machine_id", "host", "kernel", "cpu", "machine", "pool", "pool_id"),
    *("config", "baseline", "is_baseline", "same_state_as"),
]


def summarise_workloads(rows: pd.DataFrame, trials: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    used = _select_common_workloads(rows)
    by_config = used.groupby("member", sort=False)
    summary = by_config[_CARRIED].first()
    summary["workloads"] = by_config.size()
    summary["difference"] = by_config["difference"].mean()
    # Whatever the workloads' correlation, the error of their mean is at most the mean of their errors.
    summary["error"] = by_config["error"].mean().where(by_config["error"].count() == summary["workloads"])
    summary["df"], summary["rounds"] = by_config["df"].min(), by_config["rounds"].min()
    summary["looks"] = by_config["looks"].max()
    coarse = (used["test"] == statistics.ROUNDED).groupby(used["member"], sort=False).any().to_numpy()
    summary["spread"] = summary["error"] * np.sqrt(summary["rounds"])
    if resolution.NOISE in used:
        summary[resolution.COLUMNS] = by_config[resolution.COLUMNS].mean()
    summary = summary.reset_index()

    exact = _compare_whole_trials(summary, used, trials)
    complete = np.isclose(exact["difference"], summary["difference"], rtol=0, atol=1e-9)
    complete &= (exact["error"].notna() & summary["error"].notna() & (summary["workloads"] > 1)).to_numpy()
    complete &= ~coarse
    for name in ("error", "df", "spread"):
        summary[name] = np.where(complete, exact[name], summary[name])
    resolution.widen(summary)
    return verdicts.add_verdicts(summary.assign(table=summary["machine_id"]), negligible_pct)


def drop_controls(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the control workloads, which only check the others. Keep them if a host ran nothing else."""
    alone = rows.groupby("machine_id")["control_workload"].transform("all")
    return rows[~rows["control_workload"] | alone]


def _select_common_workloads(rows: pd.DataFrame) -> pd.DataFrame:
    """Select the primary rows of the workloads that have a result in every config that has any result."""
    primary = drop_controls(rows[rows["primary"]])
    # A mean over its other workloads would hide that a config cannot run one of them.
    primary = primary[~primary.groupby("member")["collapsed"].transform("any")]
    compared = primary[primary.groupby("member")["difference"].transform("count") > 0]
    lacking = compared.loc[compared["difference"].isna(), "table"]
    return compared[~compared["table"].isin(lacking)]


def _compare_whole_trials(summary: pd.DataFrame, used: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Average the workloads of each trial first, and compare the averages. Workloads in one boot share its noise."""
    position = pd.Series(pd.Index(summary["member"]).get_indexer(pd.Index(used["member"])), used.index)
    mine = trials.assign(row=trials["row"].map(position)).dropna(subset="row").astype({"row": int})
    # A trial is identified by its round, or else by its boot. Rounds get numbers from -2 down, to avoid the boots'.
    mine = mine.assign(trial=np.where(mine["round"].notna(), -2 - mine["round"], mine["boot"]))
    whole = mine[mine["trial"] != NO_BOOT].groupby(["row", "trial"], sort=False)
    carried = {name: (name, "first") for name in ("round", "boot", "first_rounds", "borrowed") if name in mine}
    means = whole.agg(cost=("cost", "mean"), parts=("cost", "size"), **carried).reset_index()
    means = means[means["parts"] == summary["workloads"].to_numpy()[means["row"]]]
    base = np.flatnonzero(summary["is_baseline"])[pd.factorize(summary["machine_id"])[0]]
    return statistics.compare(means, base)
