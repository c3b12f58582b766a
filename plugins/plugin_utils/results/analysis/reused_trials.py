"""A config that proved to be another's state is not booted again. That other's trials stand in for it."""

import pandas as pd

from ..samples.frame import Codes


def twins(rows: pd.DataFrame, trials: pd.DataFrame) -> Codes:
    """For each row, the row that was booted in its place; for most, itself."""
    twin = rows.index.to_numpy().copy()
    if "spared_for" in trials:
        named = trials.loc[trials["spared_for"] != "", ["row", "spared_for"]].drop_duplicates("row")
        wanted = rows.loc[named["row"], ["table", "state"]].assign(config=named["spared_for"].astype(str).to_numpy())
        known = rows.loc[rows["state"] != "", ["table", "state", "config"]].reset_index(names="twin")
        found = wanted.reset_index(names="row").merge(known)
        twin[found["row"]] = found["twin"]
    return twin


def filled(rows: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """The trials, and a `borrowed` copy of its twin's for each round in which a row has none."""
    twin = twins(rows, trials)
    spared = rows.index[twin != rows.index]
    if spared.empty:
        return trials
    lent = trials[trials["round"].notna()].rename(columns={"row": "twin"})
    copies = pd.DataFrame({"row": spared, "twin": twin[spared]}).merge(lent).drop(columns="twin")
    taken = pd.MultiIndex.from_frame(copies[["row", "round"]]).isin(pd.MultiIndex.from_frame(trials[["row", "round"]]))
    return pd.concat([trials.assign(borrowed=False), copies[~taken].assign(borrowed=True)], ignore_index=True)
