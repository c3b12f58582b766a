"""Workloads that are known to leave CPUs idle. What they lose says nothing about a full host."""

import math
import re

import pandas as pd

from ..evidence.dataset import Dataset

# A build's serial start and end must still pass.
BUSY_ENOUGH_PCT = 75
# "workload/metric" of what runs on one CPU or waits for a disk, among the built-in workloads and the imported tools.
_BY_DESIGN = re.compile(
    r"^(syscall/time per call|context_switch/time per switch|compute/time per step|os/geometric mean|vm_exit/cpuid)$"
    r"|/tick time, |^render\W+single\b|single[- ](core|thread)|\bQ\d+T1\b",
    re.IGNORECASE,
)


def reasons(rows: pd.DataFrame, dataset: Dataset) -> "pd.Series[str]":
    """For each of an analysis's rows, why its workload leaves CPUs idle on its host; empty if that is not known."""
    names = rows["workload"] + "/" + rows["metric"]
    one_cpu = [name for name, host in dataset.hosts.items() if host.survey and host.survey["state"]["online_cpus"] == 1]
    by_design = names.isin(list(filter(_BY_DESIGN.search, names.unique()))) & ~rows["host"].isin(one_cpu)
    found = by_design.map({True: "one thing at a time, by design", False: ""})
    whole, own = (_least_share(rows, dataset.samples, column) for column in ("cpu_used_pct", "own_cpu_pct"))
    # Other processes can keep a host busy, so the workload's own share decides wherever it was recorded.
    for share, text in (
        (whole.where(own.isna()), "only {:.0f}% of the CPUs were busy"),
        (own, "its own processes kept only {:.0f}% of the CPUs busy"),
    ):
        low = share < BUSY_ENOUGH_PCT
        found = found.mask(low, share[low].map(text.format))
    return found


def _least_share(rows: pd.DataFrame, samples: pd.DataFrame, column: str) -> "pd.Series[float]":
    """For each row, the column's median in the config where that is lowest."""
    if column not in samples:
        return pd.Series(math.nan, rows.index)
    keys = ["host", "workload"]
    used = samples.groupby([*keys, "config"], observed=True)[column].median()
    least = used.groupby(keys, observed=True).min().rename("used").reset_index()
    return rows[keys].merge(least.astype(dict.fromkeys(keys, str)), how="left")["used"].set_axis(rows.index)
