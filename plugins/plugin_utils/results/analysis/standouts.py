"""Find outliers: hosts whose overhead differs from the others in their pool, and CPUs that differ from other CPUs."""

import numpy as np
import pandas as pd

from ..samples.machines import EMULATED
from . import statistics
from .verdicts import to_percent

MIN_PEERS = 3
# The chance of naming any host that is like its peers.
FALSE_ALARM = 0.01
# The smallest difference to report, in multiples of the negligible margin.
MARGINS = 2
# Beyond this many margins, a host stands out even among peers that are too few to tell their scatter well.
GROSS_MARGINS = 10
# A host with this many times the error of its peers is noisier than they are, and cannot borrow their noise.
_NOISIER = 2
# Hosts further than this many standard deviations from the median do not count as peers.
_FAR = 3
_MAD_TO_SD = 1.4826
_COMPARISON = ["workload", "config", "baseline"]
COLUMNS = ["kind", "name", "pool", "cpu", *_COMPARISON, "overhead_pct", "peers_pct", "peers", "rounds"]


def find(overview: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    """Return a row for each host or CPU that stands out, for the comparison in which it differs most."""
    known = overview[overview["difference"].notna() & (overview["machine"] != EMULATED)]
    hosts = _find_far_from_peers(known, ["pool_id", *_COMPARISON], negligible_pct).assign(kind="host")
    by_cpu = known[known["cpu"] != ""].groupby(["cpu", *_COMPARISON], sort=False)
    typical = by_cpu[["difference", "error", "df", "rounds"]].median().reset_index()
    cpus = _find_far_from_peers(typical, _COMPARISON, negligible_pct).assign(kind="cpu", pool="")
    found = pd.concat([cpus.assign(name=cpus["cpu"]), hosts.assign(name=hosts["host"])])
    found["overhead_pct"] = to_percent(found["difference"].to_numpy(float))
    found = found.sort_values("distance", ascending=False).drop_duplicates(["kind", "name"])
    return found[COLUMNS].astype({"peers": int, "rounds": int}).reset_index(drop=True)


def _find_far_from_peers(rows: pd.DataFrame, keys: list[str], negligible_pct: float) -> pd.DataFrame:
    found = compare_with_peers(rows, keys, negligible_pct)
    found["distance"] = (found["difference"] - found["peers_difference"]).abs()
    return found[found["p_apart"] * found["p_apart"].count() < FALSE_ALARM]


def compare_with_peers(rows: pd.DataFrame, keys: list[str], negligible_pct: float) -> pd.DataFrame:
    """Hold each row's difference against those of the other rows with the same keys.

    This adds the number of `peers` and their mean, and `p_apart`: the chance of lying so far from them. It also adds
    the row's `noise` and `noise_df`: its standard error, which even a host with one round can borrow from its peers.
    """
    group = np.asarray(rows.groupby(keys, sort=False).ngroup(), np.int64)
    difference, error, df, rounds = rows[["difference", "error", "df", "rounds"]].to_numpy(float).T
    size = np.bincount(group)
    within_df = np.bincount(group, np.nan_to_num(df))[group]
    with np.errstate(divide="ignore", invalid="ignore"):
        within = np.sqrt(np.bincount(group, np.nan_to_num(df * rounds * error**2))[group] / within_df / rounds)
    # A few hosts with more rounds than the rest must not set the noise of all.
    repeated = within_df >= size[group] - 1
    within = np.where(repeated, within, np.nan)

    distance = np.abs(difference - _compute_medians(difference, group))
    near = distance <= _FAR * np.fmax(_MAD_TO_SD * _compute_medians(distance, group), within)
    moments = statistics.compute_moments(group[near], difference[near], len(size))
    peers, mean, variance = (each[group] for each in moments)
    # Peers scatter by their real differences, and by no less than their measuring error.
    scatter = np.fmax(np.sqrt(variance), within) * np.sqrt(1 + 1 / peers)
    scale = np.fmax(np.fmax(scatter, error), statistics.NO_SPREAD)
    margins = np.abs(difference - mean) / np.log1p(negligible_pct / 100)
    scale_df = np.where(repeated, np.fmax(peers - 1, within_df), np.where(margins > GROSS_MARGINS, 1e6, peers - 1))
    p = np.where(margins > MARGINS, statistics.compute_two_sided_p((difference - mean) / scale, scale_df), 1)
    borrowed, borrowed_df = np.where(repeated, within, scatter), np.where(repeated, within_df, peers - 1)
    return rows.assign(
        peers=peers - near,
        peers_difference=mean,
        peers_pct=to_percent(mean),
        p_apart=np.where(size[group] >= MIN_PEERS, p, np.nan),
        noise=np.where(np.fmax(borrowed, error) > statistics.NO_SPREAD, np.fmax(borrowed, error), np.nan),
        noise_df=np.where(error > _NOISIER * borrowed, df, borrowed_df),
    )


def _compute_medians(values: statistics.Floats, group: np.ndarray) -> statistics.Floats:
    return pd.Series(values).groupby(group).transform("median").to_numpy(float)
