"""Latency and CPU use against the offered rate, where the samples have the steps of a search for the rate at SLO."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.metric import BY_OFFERED_RATE, RATE_AT_SLO
from ..samples.machines import EMULATED
from .layout import label_kernels
from .statistics import Floats

# Steps whose rates are this close, as a logarithm, make one point.
BIN_WIDTH = 0.03
# CPU% is turned into load only with this many points, of which one is at most this share of the rate at SLO.
MIN_CPU_POINTS, LOW_LOAD_SHARE = 3, 0.6
# Where low load already takes this share of the CPU use at the limit, other work or polling hides the load.
FLAT_SHARE = 0.9
_KEYS = ["host", "kernel", "workload", "config"]


@dataclass(frozen=True)
class Curve:
    """One config's points, by rising rate. Each is the median of its steps. CPU use may be NaN."""

    config: str
    rate_at_slo: float
    rates: Floats
    latencies: Floats
    cpu_pcts: Floats
    # Whether errors or failed steps set the rate at SLO, while the latency was still within the limit.
    ended_by_errors: bool

    def find_latency(self, rate: float, limit: float) -> float:
        """Interpolate between points within the limit. Past it, latency rises too steeply for that."""
        kept = self.latencies <= limit
        if rate > self.rate_at_slo or not kept.any():
            return np.nan
        # In a queue, the inverse of the latency falls in line with the load.
        return 1 / float(np.interp(rate, self.rates[kept], 1 / self.latencies[kept], left=np.nan, right=np.nan))

    @property
    def cpu_pct_at_slo(self) -> float:
        rates, used = self._list_cpu_points()
        return float(used[-1]) if len(rates) and rates[-1] >= 0.9 * self.rate_at_slo else np.nan

    def find_load(self, cpu_pct: float) -> float:
        """Return the share of the rate at SLO at which the host is this busy: at most 1, and NaN if it is not known."""
        rates, used = self._list_cpu_points()
        if np.isnan(self.cpu_pct_at_slo) or len(rates) < MIN_CPU_POINTS or rates[0] > LOW_LOAD_SHARE * self.rate_at_slo:
            return np.nan
        if cpu_pct >= used[-1]:
            return 1.0
        if used[0] > FLAT_SHARE * used[-1]:
            return np.nan
        return min(1.0, float(np.interp(cpu_pct, [0, *used], [0, *rates])) / self.rate_at_slo)

    def _list_cpu_points(self) -> tuple[Floats, Floats]:
        """Return the points up to the rate at SLO. More load never takes less CPU, so a dip is noise."""
        kept = ~np.isnan(self.cpu_pcts) & (self.rates <= self.rate_at_slo * np.exp(BIN_WIDTH))
        used = self.cpu_pcts[kept]
        return self.rates[kept], (np.maximum.accumulate(used) + np.minimum.accumulate(used[::-1])[::-1]) / 2


@dataclass(frozen=True)
class CurveSet:
    """One workload on one host. The baseline's curve is first, if it has one."""

    host: str
    kernel: str
    kernel_label: str
    workload: str
    baseline: str
    emulated: bool
    rate_unit: str
    metric: str
    unit: str
    limit: float
    curves: list[Curve]


def split(samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split the samples into ordinary rows and steps. The steps must not be averaged as repeats."""
    if "offered_rate" not in samples or "slo_limit" not in samples:
        return samples, samples.iloc[:0]
    names = samples["metric"].cat.categories
    is_step = samples["metric"].isin(names[names.str.endswith(BY_OFFERED_RATE)])
    return samples[~is_step].reset_index(drop=True), samples[is_step]


def collect(steps: pd.DataFrame, rows: pd.DataFrame) -> list[CurveSet]:
    if steps.empty:
        return []
    usable = steps[["offered_rate", "slo_limit", "value"]].gt(0).all(axis=1) & np.isfinite(steps["value"])
    steps = steps[usable & np.isfinite(steps["offered_rate"])]
    steps = steps.assign(bin=np.log(steps["offered_rate"]) // BIN_WIDTH, cpu=steps.get("cpu_used_pct", np.nan))
    # Steps on both sides of the limit stay apart, because their median would be like neither.
    steps = steps.assign(slow=steps["value"] > steps["slo_limit"])
    medians = steps.groupby([*_KEYS, "bin", "slow"], observed=True)[["offered_rate", "value", "cpu"]].median()
    medians = medians.sort_values("offered_rate", kind="stable")
    points, places = medians.to_numpy(float), medians.groupby(_KEYS, observed=True).indices
    limits = {
        (each["host"], each["kernel"], each["workload"]): each
        for each in steps.drop_duplicates(_KEYS[:3]).to_dict("records")
    }
    first_slow = steps[steps["slow"]].groupby(_KEYS, observed=True)["offered_rate"].min().to_dict()
    results = rows.assign(kernel_label=label_kernels(rows))[(rows["metric"] == RATE_AT_SLO) & rows["value"].notna()]
    tables = defaultdict(list)
    for row in results.to_dict("records"):
        if (at := places.get(config := tuple(row[name] for name in _KEYS))) is not None:
            row["ended_by_errors"] = first_slow.get(config, np.inf) > row.get("missed_rate", np.nan)
            tables[row["host"], row["kernel"], row["workload"]].append((row, points[at]))
    return [
        CurveSet(
            **{name: own[0][0][name] for name in ("host", "kernel", "kernel_label", "workload", "baseline")},
            emulated=own[0][0]["machine"] == EMULATED,
            rate_unit=own[0][0]["unit"],
            metric=limits[key]["metric"].removesuffix(BY_OFFERED_RATE),
            unit=limits[key]["unit"],
            limit=limits[key]["slo_limit"],
            curves=[
                Curve(row["config"], row["value"], each[:, 0], each[:, 1], each[:, 2], row["ended_by_errors"])
                for row, each in own
            ],
        )
        for key, own in tables.items()
    ]
