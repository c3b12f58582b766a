"""Find the results that cannot be used to count hosts: workloads that leave CPUs idle, and metrics such as latency."""

import math
import re

import pandas as pd

from ...common.metric import LOWER, RATE_AT_SLO, is_latency
from ..evidence.dataset import Dataset

# Low enough for a build, which uses one CPU at its start and its end.
BUSY_ENOUGH_PCT = 75
# Matches "workload/metric" for the built-in and imported workloads that use one CPU or wait for a disk.
_BY_DESIGN = re.compile(
    r"^(syscall/time per call|context_switch/time per switch|compute/time per step|os/geometric mean|vm_exit/cpuid)$"
    r"|/tick time, |^render\W+single\b|single[- ](core|thread)|\bQ\d+T1\b",
    re.IGNORECASE,
)
_FIXED_RATE = re.compile(r"(?:\bat\b|@)\s*\d[\d.,]*\s*k?\s*(?:[tqr]ps|ops|\w*/s)\b|fixed.rate", re.IGNORECASE)
_OTHER_UNITS = re.compile(r"[km]?(?:w|wh|j)|watts?|joules?|[kmgt]?i?b|bytes?|count|errors?|°?c", re.IGNORECASE)
LATENCY = "it is a latency, which rises much faster than the work as a host fills"
OTHER = "it is neither a time for the work nor a rate"


def explain_idle(rows: pd.DataFrame, dataset: Dataset) -> "pd.Series[str]":
    """Say for each row of an analysis why its workload leaves CPUs idle. Empty if it is not known to."""
    names = rows["workload"] + "/" + rows["metric"]
    one_cpu = [name for name, host in dataset.hosts.items() if host.survey and host.survey["state"]["online_cpus"] == 1]
    by_design = names.isin(list(filter(_BY_DESIGN.search, names.unique()))) & ~rows["host"].isin(one_cpu)
    found = by_design.map({True: "one thing at a time, by design", False: ""})
    whole, own = (_find_least_share(rows, dataset.samples, column) for column in ("cpu_used_pct", "own_cpu_pct"))
    # Other processes can keep a host busy, so the workload's own share decides wherever it was recorded.
    for share, text in (
        (whole.where(own.isna()), "only {:.0f}% of the CPUs were busy"),
        (own, "its own processes kept only {:.0f}% of the CPUs busy"),
    ):
        # A service is full when it reaches its latency limit, however idle the CPUs are.
        low = (share < BUSY_ENOUGH_PCT) & (rows["metric"] != RATE_AT_SLO)
        found = found.mask(low, share[low].map(text.format))
    return found


def _find_least_share(rows: pd.DataFrame, samples: pd.DataFrame, column: str) -> "pd.Series[float]":
    """Return for each row the lowest median of the column among the configs of its host and workload."""
    if column not in samples:
        return pd.Series(math.nan, rows.index)
    keys = ["host", "workload"]
    used = samples.groupby([*keys, "config"], observed=True)[column].median()
    least = used.groupby(keys, observed=True).min().rename("used").reset_index()
    return rows[keys].merge(least.astype(dict.fromkeys(keys, str)), how="left")["used"].set_axis(rows.index)


def explain_not_work(rows: pd.DataFrame) -> "pd.Series[str]":
    """Say for each row of an analysis why its metric does not measure work. Empty if it does."""
    labels = list(rows[["workload", "metric", "unit", "better"]].itertuples(index=False, name=None))
    found = {label: _explain_metric(*label) for label in set(labels)}
    return pd.Series([found[label] for label in labels], rows.index, str)


def _explain_metric(workload: str, metric: str, unit: str, better: str) -> str:
    if better != LOWER:
        return ""
    if is_latency(metric) or _FIXED_RATE.search(f"{workload} {metric}") or "latency" in workload.casefold():
        return LATENCY
    return OTHER if _OTHER_UNITS.fullmatch(unit.strip()) else ""
