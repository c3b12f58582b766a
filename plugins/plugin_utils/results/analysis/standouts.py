"""Find outliers: hosts whose overhead differs from others with the same CPU, and CPUs that differ from other CPUs."""

import numpy as np
import pandas as pd
from scipy import special

from ..samples.machines import EMULATED
from .verdicts import to_percent

MIN_PEERS = 3
# The chance, over the whole report, of naming a host that is like its peers.
FALSE_ALARM = 0.01
# The smallest difference to report, in multiples of the negligible margin.
MARGINS, MARGINS_WITHOUT_INTERVAL = 2, 10
_MAD_TO_SD = 1.4826
_COMPARISON = ["workload", "config", "baseline"]
COLUMNS = ["kind", "name", "cpu", *_COMPARISON, "overhead_pct", "peers_pct", "peers"]


def find(overview: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    """Return a row for each host or CPU that stands out, for the comparison in which it differs most."""
    margin = np.log1p(negligible_pct / 100)
    known = overview[overview["difference"].notna() & (overview["machine"] != EMULATED)]
    hosts = _find_far_from_peers(known, ["cpu", "kernel", *_COMPARISON], margin).assign(kind="host")
    by_cpu = known[known["cpu"] != ""].groupby(["cpu", *_COMPARISON], sort=False)
    typical = by_cpu[["difference", "error", "df"]].median().reset_index()
    cpus = _find_far_from_peers(typical, _COMPARISON, margin).assign(kind="cpu")
    found = pd.concat([cpus.assign(name=cpus["cpu"]), hosts.assign(name=hosts["host"])])
    found["overhead_pct"] = to_percent(found["difference"].to_numpy(float))
    found = found.sort_values("distance", ascending=False).drop_duplicates(["kind", "name"])
    return found[COLUMNS].astype({"peers": int}).reset_index(drop=True)


def _find_far_from_peers(rows: pd.DataFrame, keys: list[str], margin: float) -> pd.DataFrame:
    group = rows.groupby(keys, sort=False).ngroup()
    size = group.map(group.value_counts())
    rows, group, size = rows[size >= MIN_PEERS], group[size >= MIN_PEERS], size[size >= MIN_PEERS]
    middle = rows["difference"].groupby(group).transform("median")
    distance = (rows["difference"] - middle).abs()
    # Peers scatter by their real differences, and by no less than their measuring error.
    scatter = _MAD_TO_SD * distance.groupby(group).transform("median")
    usual_error = np.sqrt((rows["error"] ** 2).groupby(group).transform("mean"))
    scale = np.fmax(np.fmax(scatter, usual_error), rows["error"]) * np.sqrt(1 + 1.6 / size)
    # With few peers, the estimate of the scatter is poor.
    df = rows["df"].groupby(group).transform("sum").clip(lower=3).where(rows["error"].notna(), 1e6)
    p = 2 * special.stdtr(df, -distance / np.fmax(scale, 1e-12))
    least = margin * np.where(rows["error"].notna(), MARGINS, MARGINS_WITHOUT_INTERVAL)
    far = (p * len(rows) < FALSE_ALARM) & (distance > least)
    found: pd.DataFrame = rows[far].assign(distance=distance[far], peers=size[far] - 1)
    # The peers' figure leaves out the outliers.
    peers = rows.loc[~far, "difference"].groupby(group[~far]).median()
    return found.assign(peers_pct=to_percent(group[far].map(peers).to_numpy(float)))
