"""Configs that ran in blocks of their own, as BIOS versions do, and how far the host drifted meanwhile."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd


def unshuffled(rows: pd.DataFrame, trials: pd.DataFrame) -> Iterator[tuple[str, list[str], dict[str, float]]]:
    """Each such host, its configs that share no round with their baseline, and each workload's drift as a log ratio.

    `trials` are those of primary metrics that have a round.
    """
    row, rounds = trials["row"].to_numpy(), trials["round"].to_numpy()
    base = rows["base"].to_numpy()[row]
    beside = pd.MultiIndex.from_arrays([base, rounds]).isin(pd.MultiIndex.from_arrays([row, rounds]))
    has_rounds = np.bincount(row, minlength=len(rows)) > 0
    apart = has_rounds & has_rounds[rows["base"].to_numpy()] & (np.bincount(row, beside, len(rows)) == 0)
    concerned = trials[trials["table"].isin(rows.loc[apart, "table"])]
    drifts = {table: _drift(of_table) for table, of_table in concerned.groupby("table")}
    for host, found in rows[apart].groupby("host", sort=False):
        drift = {name: drifts[table] for name, table in zip(found["workload"], found["table"], strict=True)}
        known = {name: change for name, change in drift.items() if not math.isnan(change)}
        yield str(host), list(found["config"].unique()), known


def _drift(trials: pd.DataFrame) -> float:
    """From the first block to its return: the configs of the first round, before and after all others ran."""
    first = trials["row"].isin(trials.loc[trials["round"] == trials["round"].min(), "row"])
    own, between = trials[first], trials.loc[~first, "round"]
    early, late = own[own["round"] < between.min()], own[own["round"] > between.max()]
    return float((late.groupby("row")["cost"].mean() - early.groupby("row")["cost"].mean()).mean())
