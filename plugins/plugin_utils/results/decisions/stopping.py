"""The stopping rule of `sidelab_rounds: auto`: does a pool need more trials? The gate that judges the run decides."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis.statistics import ROUNDED, compute_t_quantile
from ..analysis.verdicts import to_percent
from . import gate
from .cases import FAIL, RUN, UNKNOWN, Case
from .study import Study


@dataclass(frozen=True)
class Decision:
    # Whether the pool as a whole needs more trials, and the hosts that need more because they seem to suffer.
    is_open: bool
    doubted: list[str]
    reason: str


def decide(study: Study, precision_pct: float | None) -> Decision:
    """Decide for the hosts of one planned pool. With sidelab_kernels, the analysis has a pool for each kernel."""
    found = decide_by_pool(study, precision_pct).values()
    reasons = {each.reason: None for each in found} or ["no trial gave a number"]
    doubted = sorted({host for each in found for host in each.doubted})
    return Decision(any(each.is_open for each in found), doubted, "; ".join(reasons))


def decide_by_pool(study: Study, precision_pct: float | None) -> dict[str, Decision]:
    widest = _measure_widest(study)
    if not study.inquiry.has_budget:
        doubted = defaultdict(list)
        for pool, host, rounds in study.analysis.standouts[["pool", "name", "rounds"]].to_numpy():
            if rounds < 2:
                doubted[pool].append(host)
        return {pool: _decide_precision(widest.get(pool), precision_pct, doubted[pool]) for pool in study.scopes}
    cases = defaultdict(list)
    for case in gate.judge(study).cases:
        cases[case.pool].append(case)
    found = {}
    for pool in study.scopes:
        decision = _decide_budget(cases[pool])
        if decision.is_open and precision_pct and widest.get(pool, np.inf) <= precision_pct:
            decision = Decision(False, decision.doubted, f"it is within ±{precision_pct:g}%, and too near the budget")
        found[pool] = decision
    return found


def _decide_budget(cases: Sequence[Case]) -> Decision:
    # A config that has failed stays failed, whatever else is uncertain about it.
    failed = {case.config for case in cases if case.outcome == FAIL}
    doubts = [case for case in cases if case.outcome == UNKNOWN and case.config not in failed and case.config]
    helped = [case for case in doubts if case.needs_trials and case.kind != RUN]
    if helped or (doubts and not failed):
        reason = "the gate cannot tell" if not failed else "one config fails the gate, and another is not decided"
    else:
        reason = "it fails the gate" if failed else "it passes the gate"
    return Decision(any(not case.minority for case in helped), [case.host for case in helped if case.minority], reason)


def _decide_precision(widest_pct: float | None, precision_pct: float | None, doubted: list[str]) -> Decision:
    if widest_pct is None or precision_pct is None:
        return Decision(False, [], "it has no overhead that more trials could make more precise")
    if widest_pct <= precision_pct:
        return Decision(False, doubted, f"its intervals are within ±{precision_pct:g}%")
    widest = f"its widest interval is ±{widest_pct:.2f}%" if np.isfinite(widest_pct) else "it has no interval"
    return Decision(True, doubted, f"{widest}, where ±{precision_pct:g}% is wanted")


def _measure_widest(study: Study) -> dict[str, float]:
    """Return the largest half-width of each pool's primary metrics, in percent."""
    rows = study.analysis.pools.rows
    rows = rows[rows["primary"] & ~rows["is_baseline"] & ~rows["shares_baseline_trials"] & rows["difference"].notna()]
    rows = rows[rows["test"] != ROUNDED]
    widths = to_percent(compute_t_quantile(rows["df"].to_numpy(float)) * rows["error"].to_numpy(float))
    found = rows.assign(width=np.nan_to_num(widths, nan=np.inf)).groupby("pool")["width"].max()
    return dict(zip(found.index, found, strict=True))
