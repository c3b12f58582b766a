"""The gate's tests of cost. A pool is judged by the mean of its hosts, and then by its minorities."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...settings.table import MIN_POOL_HOSTS
from ..analysis import statistics
from ..analysis.verdicts import to_percent
from . import costs
from .cases import FAIL, PASS, Case
from .minorities import judge_minorities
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
    outcomes = {tests["pool_row"].iloc[at]: case.outcome for at, case in cases.items()}
    rest = rest.assign(pool_outcome=rest["pool_row"].map(outcomes))
    yield from judge_minorities(rest, study)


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
