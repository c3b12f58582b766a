"""Workloads that are known to leave CPUs idle. What they lose says nothing about a full host."""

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
    if "cpu_used_pct" not in dataset.samples:
        return found
    used = dataset.samples.groupby(["host", "workload", "config"], observed=True)["cpu_used_pct"].median()
    least = used.groupby(["host", "workload"], observed=True).min().rename("used").reset_index()
    keys = ["host", "workload"]
    share = rows[keys].merge(least.astype(dict.fromkeys(keys, str)), how="left")["used"].set_axis(rows.index)
    low = share[share < BUSY_ENOUGH_PCT].map("only {:.0f}% of the CPUs were busy".format)
    return found.mask(share < BUSY_ENOUGH_PCT, low)
