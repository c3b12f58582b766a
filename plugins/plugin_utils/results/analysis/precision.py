"""Stein's two-stage rule: the first rounds' noise sets how many rounds a host takes, and its intervals.

The spread of the first rounds says nothing of their mean, so a number of rounds that is chosen from it
leaves the t interval exact. Stopping once an interval looks narrow would not.
"""

import numpy as np
import pandas as pd

from ..samples import frame
from . import layout, statistics, verdicts

REACHED, CAPPED, SHORT = "reached", "capped", "short"
COLUMNS = ["host", "precision_pct", "first_rounds", "max_rounds", "rounds", "rounds_needed", "widest_pct", "outcome"]
_RULE = list(frame.PRECISION)


def rounds_to_take(samples: pd.DataFrame, baseline: str | None, planned: dict[str, str]) -> pd.DataFrame:
    """By host: the rounds that its first ones call for (`rounds_needed`), and those within the cap (`rounds`)."""
    first = samples[statistics.in_first_stage(samples) | samples["round"].isna()]
    arranged = layout.arrange(first, baseline, planned)
    hosts = of_hosts(verdicts.of_rows(arranged, 1.0), arranged.trials).set_index("host")
    return hosts.assign(rounds=np.fmin(hosts["rounds_needed"], hosts["max_rounds"]))[["rounds_needed", "rounds"]]


def of_hosts(rows: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """For each host that ran under the rule: what was asked, what it took, and how near its rows came."""
    if any(name not in trials for name in _RULE):
        return pd.DataFrame(columns=COLUMNS)
    # A CSV may have anything in these columns.
    ruled = trials[((trials[_RULE] > 0) & (trials[_RULE] < 1e6)).all(axis=1)]
    by_host = ruled.groupby(rows["host"].to_numpy()[ruled["row"]], sort=False)
    hosts = by_host[_RULE].last().assign(rounds=by_host["round"].nunique())
    judged = rows[rows["primary"] & rows["error"].notna() & ~rows["own_twin"]].join(
        hosts[_RULE], on="host", how="inner"
    )
    t = statistics.t_quantile(judged["df"].to_numpy(float))
    needed = np.ceil((t * judged["spread"] / np.log1p(judged["precision_pct"] / 100)) ** 2)
    # A config that failed in most of the first rounds has been given up, and its noise is anyone's guess.
    needed = needed.clip(upper=1e9)[judged["df"] + 1 > judged["first_rounds"] / 2]
    hosts["rounds_needed"] = np.fmax(needed.groupby(judged["host"]).max().reindex(hosts.index), hosts["first_rounds"])
    widths = pd.Series(verdicts.percent(t * judged["error"].to_numpy()), judged.index)
    hosts["widest_pct"] = widths.groupby(judged["host"]).max()
    reached = hosts["widest_pct"] <= hosts["precision_pct"] * (1 + 1e-9)
    hosts["outcome"] = np.select([reached, hosts["rounds"] >= hosts["max_rounds"]], [REACHED, CAPPED], SHORT)
    whole = dict.fromkeys(("first_rounds", "max_rounds", "rounds", "rounds_needed"), int)
    return hosts.reset_index(names="host")[COLUMNS].astype(whole)
