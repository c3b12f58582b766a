"""The interval of the time that a mix of workloads takes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...settings.table import MIN_POOL_HOSTS
from ..analysis import resolution
from ..analysis.pools import combine_hosts
from ..analysis.statistics import Floats, compute_t_quantile

# The exponential of anything larger overflows.
MAX_LOG = 600


def compute_spreads(rows: pd.DataFrame, group: ArrayLike, groups: int) -> Floats:
    """Return for each group the factor by which its hosts' mean time may be too high or too low."""
    combined = combine_hosts(rows, np.asarray(group, np.int64), groups)
    half_width = compute_t_quantile(combined["df"].to_numpy(float)) * combined["error"].to_numpy(float)
    return np.asarray(np.exp(np.minimum(half_width, MAX_LOG)))


def compute_mix_spread(rows: pd.DataFrame, weights: Mapping[str, float]) -> float:
    """Return that factor for one config's whole mix, or NaN unless enough hosts have each run all of it.

    The hosts' scatter includes any correlation between the workloads, so their bounds need not be added up.
    """
    machines = rows["machine_id"].nunique()
    if len(weights) < 2 or machines < MIN_POOL_HOSTS or len(rows) != machines * len(weights):
        return np.nan
    by_host = rows["machine_id"]
    times = rows["workload"].map(dict(weights)).astype(float) * np.exp(rows["difference"].clip(upper=MAX_LOG))
    shares = times / times.groupby(by_host).transform("sum")
    errors = rows[["error", *(name for name in resolution.COLUMNS if name in rows)]].mul(shares, axis=0)
    hosts = errors.groupby(by_host).sum(min_count=len(weights)).join(rows.groupby("machine_id")[["df", "rounds"]].min())
    hosts["difference"] = np.log(times.groupby(by_host).sum())
    return float(compute_spreads(hosts, np.zeros(machines), 1)[0])
