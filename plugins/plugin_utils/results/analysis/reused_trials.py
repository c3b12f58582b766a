"""A config that proved to be equivalent to another is not booted again. It reuses the other config's trials."""

import pandas as pd

from ..samples.frame import Codes


def find_source_rows(rows: pd.DataFrame, trials: pd.DataFrame) -> Codes:
    """Return for each row the row that was booted for it. For most rows, that is the row itself."""
    source_row = rows.index.to_numpy().copy()
    if "spared_for" in trials:
        named = trials.loc[trials["spared_for"] != "", ["row", "spared_for"]].drop_duplicates("row")
        wanted = rows.loc[named["row"], ["table", "state"]].assign(config=named["spared_for"].astype(str).to_numpy())
        known = rows.loc[rows["state"] != "", ["table", "state", "config"]].reset_index(names="source_row")
        found = wanted.reset_index(names="row").merge(known)
        source_row[found["row"]] = found["source_row"]
    return source_row


def add_reused_trials(rows: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Fill each round in which a row has no trial with a copy of its source row's trial, marked as `borrowed`."""
    source_row = find_source_rows(rows, trials)
    reusing = rows.index[source_row != rows.index]
    if reusing.empty:
        return trials
    lent = trials[trials["round"].notna()].rename(columns={"row": "source_row"})
    copies = pd.DataFrame({"row": reusing, "source_row": source_row[reusing]}).merge(lent).drop(columns="source_row")
    taken = pd.MultiIndex.from_frame(copies[["row", "round"]]).isin(pd.MultiIndex.from_frame(trials[["row", "round"]]))
    return pd.concat([trials.assign(borrowed=False), copies[~taken].assign(borrowed=True)], ignore_index=True)
