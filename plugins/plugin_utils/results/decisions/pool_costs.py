"""The gate's tests of cost. A pool is judged by the mean of its hosts, and no host that suffers is averaged away."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...common.metric import HIGHER
from ...settings.table import MIN_POOL_HOSTS
from ..analysis import looks, standouts, statistics
from ..analysis.statistics import ALPHA
from ..analysis.verdicts import to_percent
from . import costs
from .cases import COST, FAIL, PASS, UNKNOWN, Case
from .study import Study

# A pool's row in the analysis, and a budget. Like hosts may have different budgets.
_TEST = ["pool_row", "budget_pct"]


def judge_pools(study: Study, budgeted: pd.DataFrame) -> Iterator[Case]:
    """Give the test cases for the hosts' rows in `budgeted`, which belong to the candidates and have a `budget_pct`."""
    pools = study.analysis.pools
    pool_row = pools.row_of[budgeted.index]
    hosts = pools.rows["hosts"].to_numpy()[pool_row]
    # Where a metric is counted, the hosts that never had a zero have a percentage, and are judged by it.
    usable = np.where(pools.rows["counted"].to_numpy()[pool_row], budgeted["counted"], budgeted["difference"].notna())
    rows = budgeted.assign(pool_row=pool_row)
    is_pooled = usable & (hosts >= 2)
    alone = costs.judge_costs(rows[~is_pooled | (hosts < MIN_POOL_HOSTS)], study.rows)
    pooled = rows[is_pooled]
    decided = _find_decided_alone(pooled, alone)
    is_decided = np.array([test in decided for test in zip(*(pooled[name] for name in _TEST), strict=True)], bool)
    rest = pooled[~is_decided]
    yield from (case for index, case in alone.items() if index not in rest.index)
    if rest.empty:
        return
    is_over = rest["overhead_pct"] > rest["budget_pct"]
    tests = rest[_TEST].assign(sides=is_over).groupby(_TEST, as_index=False, sort=False).nunique()
    subjects = _describe_pools(pools.rows)
    chosen = subjects.loc[tests["pool_row"]].assign(budget_pct=tests["budget_pct"].to_numpy())
    cases = costs.judge_costs(_narrow_to_measured(chosen.reset_index(drop=True), tests["sides"] == 1), subjects)
    yield from cases.values()
    failed = {tests["pool_row"].iloc[at] for at, case in cases.items() if case.outcome == FAIL}
    yield from _judge_minorities(rest[~rest["counted"]], failed, study.analysis.negligible_pct)
    yield from _judge_surges(rest[rest["counted"] & ~rest["pool_row"].isin(failed)], study.rows)


def _find_decided_alone(pooled: pd.DataFrame, alone: dict[int, Case]) -> set[tuple[Any, ...]]:
    """Find the tests of very small pools that their hosts decide one by one: all pass, or one fails."""
    outcomes = defaultdict(set)
    for index, *test in pooled.loc[pooled.index.isin(list(alone)), _TEST].itertuples():
        outcomes[tuple(test)].add(alone[index].outcome)
    return {test for test, found in outcomes.items() if FAIL in found or found == {PASS}}


def _describe_pools(rows: pd.DataFrame) -> pd.DataFrame:
    """Give the pools' rows the columns that a host's row has."""
    note = "no interval, as the hosts' differences do not vary"
    return rows.assign(
        host="", kernel_label="", note=note, bad_value=np.nan, value=rows["count_mean"], trials=rows["count_trials"]
    )


def _narrow_to_measured(pools: pd.DataFrame, agree: "pd.Series[bool]") -> pd.DataFrame:
    """Judge a very small pool by the mean of just its measured hosts, if they all lie on one side of the budget.

    Its verdict speaks for no other host, so only the trials' noise counts.
    """
    few = pools[
        agree & (pools["hosts"] < MIN_POOL_HOSTS) & (pools["noise"] > 0) & (pools["test"] != statistics.ROUNDED)
    ]
    few = few[few["difference"].notna()]
    error, df = (few["noise"] / np.sqrt(few["hosts"])).to_numpy(float), few["noise_df"].to_numpy(float)
    half_width, difference = statistics.compute_t_quantile(df) * error, few["difference"].to_numpy(float)
    bounds = {"ci_low_pct": to_percent(difference - half_width), "ci_high_pct": to_percent(difference + half_width)}
    narrowed = few.assign(error=error, df=df, spread=few["noise"], **bounds)
    return pd.concat([pools.drop(few.index), narrowed]).sort_index()


def _judge_minorities(rows: pd.DataFrame, failed: set[int], negligible_pct: float) -> Iterator[Case]:
    """Find the hosts that are clearly over the budget, or that are over it and far above the others."""
    if rows.empty:
        return
    rows = standouts.compare_with_peers(rows, ["pool_row"], negligible_pct)
    excess = (rows["difference"] - np.log1p(rows["budget_pct"] / 100)).to_numpy(float)
    p = statistics.compute_two_sided_p(excess / rows["noise"].to_numpy(float), rows["noise_df"].to_numpy(float))
    family = costs.number_families(rows, "primary")
    p_over = looks.correct_p(np.where(excess > 0, p, 1), rows["looks"].to_numpy(float))
    # If the whole pool is over the budget, only the hosts that differ from it are worth naming.
    over = (statistics.adjust_holm(p_over, family) < ALPHA) & ~rows["pool_row"].isin(failed)
    gap = rows["difference"] - rows["peers_difference"]
    apart = rows["p_apart"] * np.bincount(family)[family] < standouts.FALSE_ALARM
    high = apart & (gap > 0) & (excess > 0)
    # One slow boot looks like a host that suffers. But slow boots would hit the baseline as often.
    above, below = (flag.groupby(rows["pool_row"]).transform("sum") for flag in (high, apart & (gap < 0)))
    lopsided = special.bdtrc(above - 1, above + below, 0.5) < ALPHA
    fails = (over & (rows["rounds"] >= 2)) | (high & (lopsided | rows["pool_row"].isin(failed)))
    # Tails are often far from the others by chance, and a secondary metric fails only if it is clearly over.
    named = fails | ((over | high) & rows["primary"])
    yield from map(_name_sufferer, rows.assign(fails=fails)[named].itertuples())


def _name_sufferer(row: Any) -> Case:
    reason = f"{costs.format_size(row)} is over the budget of {row.budget_pct:g}%"
    reason += f", against {row.peers_pct:+z.1f}% on the pool's other hosts"
    if not row.fails and row.rounds < 2:
        reason += ". It has one round, so one slow boot could explain that. More rounds on this host would settle it"
    elif not row.fails:
        reason += ". That could still be chance. More rounds on this host would settle it"
    cost, low, high = costs.read_figures(row)
    return Case(
        *(row.host, row.config, COST, FAIL if row.fails else UNKNOWN, reason, row.workload, row.kernel_label),
        *(cost, low, high, row.metric, row.primary, row.budget_pct),
        pool=row.pool,
        minority=True,
        needs_trials=not row.fails,
    )


def _judge_surges(rows: pd.DataFrame, all_rows: pd.DataFrame) -> Iterator[Case]:
    """Find the hosts with far more errors than any host's baseline had."""
    usual = all_rows["count_mean"].iloc[rows["base"]].set_axis(rows.index).groupby(rows["pool_row"]).transform("max")
    surged = (rows["better"] != HIGHER) & (rows["count_mean"] > costs.SURGE * usual * (1 + rows["budget_pct"] / 100))
    for row in rows.assign(usual=usual)[surged].to_dict("records"):
        reason = f"it is {row['count_mean']:,.6g} on average, and at most {row['usual']:,.6g} in the pool's baselines"
        yield Case(
            *(row["host"], row["config"], COST, FAIL, reason, row["workload"], row["kernel_label"]),
            metric=row["metric"],
            primary=row["primary"],
            budget_pct=row["budget_pct"],
            pool=row["pool"],
            minority=True,
        )
