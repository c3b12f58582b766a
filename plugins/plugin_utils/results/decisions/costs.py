"""Check every metric against its budget, for a host or for a pool.

A primary metric passes only if it is clearly within the budget. A secondary metric fails only if it is clearly over.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from ...common.metric import HIGHER, RATE_AT_SLO
from ...settings.table import MAX_ROUNDS, MIN_POOL_HOSTS
from ..analysis import looks, settling, statistics
from ..analysis.notes import NO_RATE, describe_coarseness
from ..analysis.settling import MAX_ROUNDS_SUGGESTED
from ..analysis.statistics import ALPHA, ROUNDED
from ..samples.frame import Codes
from .cases import COST, FAIL, PASS, UNKNOWN, Case

# Errors come in bursts, which a t test takes for noise. So a count that grows by this factor always fails.
SURGE = 10
MOST_HOSTS_SUGGESTED = 1000
_FIELDS = [
    *("host", "config", "workload", "metric", "kernel_label", "primary"),
    *("note", "shares_baseline_trials", "test", "looks"),
    *("overhead_pct", "ci_low_pct", "ci_high_pct", "budget_pct", "counted", "count_mean", "base_mean", "better"),
    *("lacking", "within", "over", "suspect", "untested", "stopped", "needed", "pool", "hosts", "hosts_needed"),
]


def judge_costs(rows: pd.DataFrame, all_rows: pd.DataFrame) -> dict[int, Case]:
    """Return a test case for each of `rows`, by its index. They belong to the candidates, and have a `budget_pct`.

    A pool's row has an empty `host`, and a number of `hosts`.
    """
    baselines = all_rows.loc[rows["base"]].set_axis(rows.index)
    # Skip a secondary metric that neither the candidate nor the baseline has.
    absent = [(side["trials"] == 0) & side["bad_value"].isna() for side in (rows, baselines)]
    kept = rows["primary"] | ~(absent[0] & absent[1])
    tested = _test_rows(rows[kept], baselines[kept])[_FIELDS]
    return dict(zip(tested.index, map(_judge_row, tested.itertuples()), strict=True))


def number_families(rows: pd.DataFrame, *keys: str) -> Codes:
    """Number the sets of tests that are corrected together. A pool's verdict does not depend on the other pools."""
    return np.asarray(rows.groupby(["pool_id", *keys], sort=False).ngroup(), np.int64)


def make_case(row: Any, outcome: str, reason: str, **more: Any) -> Case:
    """Return a test of cost with the labels and the figures of a row. `more` has any other fields."""
    cost, low, high = (None if math.isnan(pct) else pct for pct in (row.overhead_pct, row.ci_low_pct, row.ci_high_pct))
    return Case(
        row.host,
        row.config,
        COST,
        outcome,
        reason,
        workload=row.workload,
        kernel=row.kernel_label,
        overhead_pct=cost,
        ci_low_pct=low,
        ci_high_pct=high,
        metric=row.metric,
        primary=row.primary,
        budget_pct=row.budget_pct,
        pool=row.pool,
        **more,
    )


def is_surge(better: Any, mean: Any, base_mean: Any, budget_pct: Any) -> Any:
    """Tell whether a count has grown so much that it fails without a test. This takes single values or columns."""
    return (better != HIGHER) & (mean > SURGE * base_mean * (1 + budget_pct / 100))


def format_size(row: Any) -> str:
    if math.isnan(row.overhead_pct):
        return ""
    bounds = "" if math.isnan(row.ci_low_pct) else f" ({row.ci_low_pct:z.1f} to {row.ci_high_pct:z.1f})"
    return f"{row.overhead_pct:+z.1f}%{bounds}"


def _test_rows(rows: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    budget, df = rows["budget_pct"].to_numpy(float), rows["df"].to_numpy(float)
    limit, counted = np.log1p(budget / 100), rows["counted"].to_numpy(bool)
    excess = rows["difference"].to_numpy(float) - limit
    p = statistics.compute_two_sided_p(excess / rows["error"].to_numpy(float), df)
    count_excess, count_p = statistics.compare_counts(rows, baselines, budget)
    excess, p = np.where(counted, count_excess, excess), np.where(counted, count_p, p)
    looked = rows["looks"].to_numpy(float)
    p_over = np.where((excess > 0) | np.isnan(p), p, 1)
    # The gate passes only if every row passes, so passes need no correction for multiple tests.
    # One failure fails the gate, so failures do need it.
    over = statistics.adjust_holm(looks.correct_p(p_over, looked), number_families(rows, "primary")) < ALPHA
    same_metric = number_families(rows, "config", "workload", "metric")
    # An estimate below zero is more likely luck than a gain, and must not promise an early pass.
    distance = np.where((excess < 0) & (limit > 0), np.minimum(-excess, limit), np.abs(excess))
    needed = settling.count_rounds_to_decide(distance, rows["spread"].to_numpy(float))
    hosts_needed = np.full(len(rows), np.nan)
    if "hosts" in rows:
        hosts_needed, needed = np.maximum(needed, rows["hosts"] + 1), settling.count_rounds_for_pool(distance, rows)
    return rows.assign(
        hosts=rows.get("hosts", 1),
        hosts_needed=np.where(rows.get("hosts", 1) >= MIN_POOL_HOSTS, hosts_needed, np.nan),
        base_mean=baselines["count_mean"],
        lacking=rows["value"].isna() | baselines["value"].isna(),
        within=(excess <= 0) & (looks.correct_p(p, looked) <= ALPHA),
        over=over,
        suspect=statistics.adjust_holm(p_over, same_metric) < ALPHA,
        untested=(excess > 0) & np.isnan(p),
        stopped=rows.get("collapsed", False),
        needed=np.maximum(needed, np.floor(rows["rounds"].to_numpy()) + 1),
    )


def _judge_row(row: Any) -> Case:
    size = format_size(row)
    if size and not row.host:
        size += f" on {row.hosts:,} hosts" if row.hosts >= MIN_POOL_HOSTS else f" on these {row.hosts} hosts"
    if row.shares_baseline_trials and not row.over:
        outcome, reason = PASS, "it is proven to be the same state as the baseline"
    elif row.counted:
        outcome, reason = _judge_count(row)
    else:
        outcome, reason = _judge_primary(row, size) if row.primary else _judge_secondary(row, size)
    has_cost, has_interval = not math.isnan(row.overhead_pct), not math.isnan(row.ci_low_pct)
    needs_trials = outcome == UNKNOWN and row.test != ROUNDED and (has_cost or bool(row.counted))
    rounds, hosts = (
        int(each) if needs_trials and has_interval and each < MAX_ROUNDS_SUGGESTED else None
        for each in (row.needed, row.hosts_needed)
    )
    return make_case(
        row,
        outcome,
        reason,
        rounds_needed=rounds,
        hosts=None if row.host else row.hosts,
        hosts_needed=hosts,
        needs_trials=needs_trials,
    )


def _judge_primary(row: Any, size: str) -> tuple[str, str]:
    budget = f"the budget of {row.budget_pct:g}%"
    if row.stopped and row.metric == RATE_AT_SLO:
        return FAIL, f"{NO_RATE}, although the baseline meets it"
    if row.stopped:
        return FAIL, "it did no work: the result is 0 in every trial"
    if math.isnan(row.ci_low_pct):
        return UNKNOWN, ": ".join(filter(None, [size, row.note or "no interval"]))
    if row.within:
        return PASS, f"{size} is within {budget}"
    if row.over:
        return FAIL, f"{size} is over {budget}"
    if row.ci_low_pct > row.budget_pct:
        return UNKNOWN, f"{size} seems over {budget}, but {_describe_chance(row)}; {_advise_rounds(row)}"
    if row.ci_high_pct <= row.budget_pct:
        doubt = f"after {row.looks:.0f} looks that could be chance"
        return UNKNOWN, f"{size} seems within {budget}, but {doubt}; {_advise_rounds(row)}"
    return UNKNOWN, f"{size} may be above or below {budget}; {_advise_rounds(row)}"


def _judge_secondary(row: Any, size: str) -> tuple[str, str]:
    if row.lacking:
        return UNKNOWN, row.note or "it has no usable value"
    if row.within or row.over or row.suspect or row.untested:
        return _judge_primary(row, size)
    return PASS, f"{size or 'it'} is not clearly over the budget of {row.budget_pct:g}%"


def _judge_count(row: Any) -> tuple[str, str]:
    change = f"it went from {_format_mean(row.base_mean)} to {_format_mean(row.count_mean)} on average"
    if row.better != HIGHER and row.base_mean == 0 < row.count_mean:
        return FAIL, f"{change}, and the baseline had none in any trial"
    if row.over or is_surge(row.better, row.count_mean, row.base_mean, row.budget_pct):
        return FAIL, f"{change}, which is over the budget of {row.budget_pct:g}%"
    if row.untested:
        return UNKNOWN, f"{change}, but one trial gives no interval"
    if row.suspect:
        return UNKNOWN, f"{change}, but {_describe_chance(row)}"
    if row.count_mean == row.base_mean == 0:
        return PASS, "it is 0, as in the baseline"
    return PASS, f"{change}, which is not clearly over the budget of {row.budget_pct:g}%"


def _format_mean(mean: float) -> str:
    return f"{mean:,.0f}" if mean >= 100 else f"{mean:.3g}"


def _describe_chance(row: Any) -> str:
    return f"among so many {'rows' if row.looks == 1 else 'rows and looks'} that could be chance"


def _advise_rounds(row: Any) -> str:
    if row.test == ROUNDED:
        return describe_coarseness(row.metric)
    if row.hosts_needed > MOST_HOSTS_SUGGESTED:
        return "the cost is too close to the budget for more trials to settle it"
    if row.hosts_needed > 0:
        instead = f". So would {row.needed:.0f} rounds on these, unless they really differ"
        instead = instead if row.needed <= MAX_ROUNDS else ""
        return f"about {row.hosts_needed:,.0f} hosts would settle it{instead}"
    if row.needed >= MAX_ROUNDS_SUGGESTED:
        if not row.host and row.hosts < MIN_POOL_HOSTS:
            return f"these few hosts differ too much. Add rounds, or measure {MIN_POOL_HOSTS} hosts if you have them"
        return "it is too close for more rounds to settle"
    return settling.describe_rounds(row.needed)
