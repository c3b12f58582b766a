"""How full today's hosts are, as a share of what they may carry.

For most workloads that is today's CPU% over the target. A workload with an SLO has a measured curve, which turns each
CPU% into a share of its rate at SLO. That share means the same in every config, whereas CPU% does not under SMT.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.metric import RATE_AT_SLO
from ...common.text import some
from ...settings.questions import Sizing
from ..analysis.load_curves import Curve, CurveSet
from .groups import Group

# A service that meets its limit with less of the host than this may do more with a second instance.
MOSTLY_IDLE_PCT = 50
_LINEAR = "{} hosts assume that CPU% grows in line with the work. With SMT on, the cores fill up sooner."


@dataclass(frozen=True)
class Headroom:
    # Today's load over the allowed load, for the whole mix.
    load: float
    # Each workload's share of the hosts that the baseline needs.
    weights: dict[str, float]
    # Whether every workload's load comes from a curve.
    is_measured: bool
    notes: list[str]


def assess(
    curves: Collection[CurveSet], part: pd.DataFrame, mix: Mapping[str, float], group: Group, name_it: bool
) -> Headroom:
    """Assess one group of hosts, whose rows of the analysis are `part`. With `name_it`, the notes name the group."""
    terms = group.terms
    linear, machines = terms.utilisation_pct / terms.target_pct, {*zip(part["host"], part["kernel"], strict=True)}
    measured: dict[str, float] = {}
    notes: list[str] = []
    for name in (name for name in part.loc[part["metric"] == RATE_AT_SLO, "workload"].unique() if name in mix):
        baselines = [
            each.curves[0]
            for each in curves
            if each.workload == name and (each.host, each.kernel) in machines and each.curves[0].config == each.baseline
        ]
        today, target = (
            _average([curve.find_load(pct) for curve in baselines]) for pct in (terms.utilisation_pct, terms.target_pct)
        )
        if today > 0 and target > 0:
            measured[name] = today / target
        notes += _explain(f"{name} in {group.name}" if name_it else name, baselines, today, target, terms)
    if linear < 1 and len(measured) < len(mix):
        notes.append(_LINEAR.format(f"Except for {some(list(measured))}, spare" if measured else "Spare"))
    if not measured:
        return Headroom(linear, dict(mix), False, notes)
    loads = {name: share * measured.get(name, linear) for name, share in mix.items()}
    load = sum(loads.values())
    return Headroom(load, {name: each / load for name, each in loads.items()}, len(measured) == len(mix), notes)


def _average(values: list[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return float(np.mean(known)) if known else np.nan


def _explain(name: str, baselines: list[Curve], today: float, target: float, terms: Sizing) -> Iterator[str]:
    at_slo = _average([curve.cpu_pct_at_slo for curve in baselines])
    if at_slo < MOSTLY_IDLE_PCT:
        yield (
            f"At its rate at SLO, {name} kept only {at_slo:.0f}% of the CPUs busy. "
            "Its count holds for one instance on each host, and not for hosts that are filled with several."
        )
    if terms.utilisation_pct == terms.target_pct:
        return
    if not (today > 0 and target > 0):
        why = (
            "too few steps have their CPU use. Let each last some seconds, outside a guest"
            if np.isnan(at_slo)
            else "it did not rise with the load, or is not known at low load. Measure on a host that is otherwise quiet"
        )
        yield (
            f"The CPU use of {name} cannot be turned into load: {why}. Where the count uses the utilisation, it "
            f"assumes that CPU use grows in step with load, and that the SLO holds up to {terms.target_pct:g}% CPU."
        )
    elif today >= 1:
        yield (
            f"{name} reached its limit at {at_slo:.0f}% CPU. So hosts that are {terms.utilisation_pct:g}% busy "
            "count as being at its rate at SLO, with no headroom."
        )
    else:
        yield (
            f"On the measured curve of {name}, {terms.utilisation_pct:g}% CPU is {today:.0%} of its rate at SLO, and "
            f"the target of {terms.target_pct:g}% CPU allows {target:.0%}. Each config may carry {target:.0%} of its "
            "own rate at SLO, whatever CPU% it then shows."
        )
