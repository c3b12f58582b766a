"""Stein's two-stage rule: the noise in a host's first rounds sets its number of rounds and its intervals.

The spread of the first rounds is independent of their mean, so the t interval stays exact.
It would not stay exact if the run stopped as soon as an interval looked narrow.
"""

import numpy as np
import pandas as pd

from ..samples import frame
from . import layout, statistics, verdicts

REACHED, CAPPED, SHORT = "reached", "capped", "short"
COLUMNS = ["host", "precision_pct", "first_rounds", "max_rounds", "rounds", "rounds_needed", "widest_pct", "outcome"]
_RULE = list(frame.PRECISION)


def count_rounds(samples: pd.DataFrame, baseline: str | None, planned: dict[str, str]) -> pd.DataFrame:
    """Return for each host the rounds that its noise calls for (`rounds_needed`), and the same capped (`rounds`)."""
    first = samples[statistics.mark_first_stage(samples) | samples["round"].isna()]
    arranged = layout.arrange(first, baseline, planned)
    hosts = assess_hosts(verdicts.judge_rows(arranged, 1.0), arranged.trials).set_index("host")
    return hosts.assign(rounds=np.fmin(hosts["rounds_needed"], hosts["max_rounds"]))[["rounds_needed", "rounds"]]


def assess_hosts(rows: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Return for each host that ran under the rule: the precision asked for, the rounds, and the precision reached."""
    if any(name not in trials for name in _RULE):
        return pd.DataFrame(columns=COLUMNS)
    # A CSV may have anything in these columns.
    ruled = trials[((trials[_RULE] > 0) & (trials[_RULE] < 1e6)).all(axis=1)]
    by_host = ruled.groupby(rows["host"].to_numpy()[ruled["row"]], sort=False)
    hosts = by_host[_RULE].last().assign(rounds=by_host["round"].nunique())
    judged = rows[rows["primary"] & rows["error"].notna() & ~rows["shares_baseline_trials"]].join(
        hosts[_RULE], on="host", how="inner"
    )
    t = statistics.compute_t_quantile(judged["df"].to_numpy(float))
    needed = np.ceil((t * judged["spread"] / np.log1p(judged["precision_pct"] / 100)) ** 2)
    # Ignore a config that failed in most of the first rounds. It was given up, and its noise is not known.
    needed = needed.clip(upper=1e9)[judged["df"] + 1 > judged["first_rounds"] / 2]
    hosts["rounds_needed"] = np.fmax(needed.groupby(judged["host"]).max().reindex(hosts.index), hosts["first_rounds"])
    widths = pd.Series(verdicts.to_percent(t * judged["error"].to_numpy()), judged.index)
    hosts["widest_pct"] = widths.groupby(judged["host"]).max()
    reached = hosts["widest_pct"] <= hosts["precision_pct"] * (1 + 1e-9)
    hosts["outcome"] = np.select([reached, hosts["rounds"] >= hosts["max_rounds"]], [REACHED, CAPPED], SHORT)
    whole = dict.fromkeys(("first_rounds", "max_rounds", "rounds", "rounds_needed"), int)
    return hosts.reset_index(names="host")[COLUMNS].astype(whole)
