"""The gate's tests for the hosts that a pool's mean would hide."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...common.text import some
from ..analysis import looks, standouts, statistics
from ..analysis.statistics import ALPHA
from ..analysis.verdicts import to_percent
from . import costs
from .cases import COST, FAIL, UNKNOWN, Case
from .study import Study

_MORE_ROUNDS = "More rounds on this host would settle it"


def judge_minorities(rows: pd.DataFrame, study: Study) -> Iterator[Case]:
    """Test the hosts' rows. Each has its `pool_row`, its `budget_pct`, and the `pool_outcome` of its pool's mean."""
    if len(measured := rows[~rows["counted"]]):
        yield from _judge_hosts(measured, study.analysis.negligible_pct)
        yield from _judge_kernels(measured[measured["primary"] & (measured["pool_outcome"] != FAIL)])
    yield from _judge_surges(rows[rows["counted"]], study.rows)


def _judge_hosts(rows: pd.DataFrame, negligible_pct: float) -> Iterator[Case]:
    """Find the hosts that are clearly over the budget, or that are over it and far above the others."""
    rows = standouts.compare_with_peers(rows, ["pool_row"], negligible_pct)
    limit, family = np.log1p(rows["budget_pct"] / 100), costs.number_families(rows, "primary")
    excess, is_repeated, has_failed = rows["difference"] - limit, rows["rounds"] >= 2, rows["pool_outcome"] == FAIL
    # If the whole pool is over the budget, only the hosts that differ from it are worth naming.
    over = _test_excess(excess, rows["noise"], rows["noise_df"], rows["looks"], family) & ~has_failed
    gap = rows["difference"] - rows["peers_difference"]
    apart = rows["p_apart"] * np.bincount(family)[family] < standouts.FALSE_ALARM
    high, low = apart & (gap > 0) & (excess > 0), apart & (gap < 0)
    # One slow boot looks like a host that suffers. But slow boots would hit the baseline as often.
    above, below = (flag.groupby(rows["pool_row"]).transform("sum") for flag in (high, low))
    lopsided = special.bdtrc(above - 1, above + below, 0.5) < ALPHA
    fails = (over & is_repeated) | (high & (lopsided | has_failed))
    doubted = high | (over & rows["primary"] & (rows["peers_difference"] <= limit))
    # A slow boot of the baseline widens the pool's interval, and may be all that keeps it undecided.
    doubted |= low & ~is_repeated & (rows["pool_outcome"] == UNKNOWN)
    yield from map(_name_host, rows.assign(fails=fails)[fails | doubted].itertuples())


def _test_excess(excess: Any, error: Any, df: Any, looked: Any, family: np.ndarray) -> np.ndarray:
    p = statistics.compute_two_sided_p(np.asarray(excess / error, float), np.asarray(df, float))
    return (
        statistics.adjust_holm(looks.correct_p(np.where(excess > 0, p, 1), np.asarray(looked, float)), family) < ALPHA
    )


def _name_host(row: Any) -> Case:
    is_over = row.overhead_pct > row.budget_pct and (row.fails or row.overhead_pct > row.peers_pct)
    reason = f"{costs.format_size(row)} " + (f"is over the budget of {row.budget_pct:g}%" if is_over else "stands out")
    reason += f", against {row.peers_pct:+z.1f}% on the pool's other hosts"
    if not row.fails:
        doubt = "It has one round, so one slow boot could explain that" if row.rounds < 2 else "That could be chance"
        reason += f". {doubt}. {_MORE_ROUNDS}"
    return costs.make_case(row, FAIL if row.fails else UNKNOWN, reason, minority=True, needs_trials=not row.fails)


def _judge_kernels(rows: pd.DataFrame) -> Iterator[Case]:
    """Test the hosts of each kernel together, in a pool that has several. One by one, they may be lost in the noise."""
    rows = rows[rows.groupby("pool_row")["kernel"].transform("nunique") > 1]
    by_kernel = rows.groupby(["pool_row", "kernel", "budget_pct"], sort=False)
    found = by_kernel[["pool", "pool_id", "config", "workload", "metric", "looks"]].first()
    found = found.assign(mean=by_kernel["difference"].mean(), names=by_kernel["host"].agg(list), hosts=by_kernel.size())
    found = found.assign(squares=by_kernel["difference"].var(ddof=0) * found["hosts"], df=found["hosts"] - 1)
    found = found.reset_index().query("hosts >= 2")
    # How hosts scatter within a kernel is taken from all the kernels.
    squares, df = (found.groupby("pool_row")[name].transform("sum") for name in ("squares", "df"))
    error = np.sqrt(squares / df / found["hosts"]).where(squares > 0)
    excess = found["mean"] - np.log1p(found["budget_pct"] / 100)
    over = _test_excess(excess, error, df, found["looks"], costs.number_families(found))
    for row in found.assign(pct=to_percent(found["mean"].to_numpy(float)))[over].to_dict("records"):
        reason = (
            f"{row['pct']:+.1f}% on its {row['hosts']} hosts with kernel {row['kernel']} is over the budget of "
            f"{row['budget_pct']:g}%. They are {some(row['names'], 8)}"
        )
        yield Case(
            "",
            row["config"],
            COST,
            FAIL,
            reason,
            workload=row["workload"],
            kernel=row["kernel"],
            overhead_pct=row["pct"],
            metric=row["metric"],
            primary=True,
            budget_pct=row["budget_pct"],
            pool=row["pool"],
            hosts=row["hosts"],
        )


def _judge_surges(rows: pd.DataFrame, all_rows: pd.DataFrame) -> Iterator[Case]:
    """Find the hosts with far more errors than any host's baseline had."""
    rows = rows.assign(base_mean=all_rows["count_mean"].to_numpy()[rows["base"]])
    usual = rows.groupby("pool_row")["base_mean"].transform("max")
    for row in rows[costs.is_surge(rows["better"], rows["count_mean"], usual, rows["budget_pct"])].itertuples():
        reason = (
            f"it went from {row.base_mean:,.6g} to {row.count_mean:,.6g} on average. "
            "That is far more than the pool's occasional ones"
        )
        yield costs.make_case(row, FAIL, reason, minority=True)
