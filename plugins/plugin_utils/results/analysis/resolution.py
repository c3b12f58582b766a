"""The least error of a rate at SLO. A search only shows that the true rate lies in the gap above its result.

Each search starts at a random rate, so its result falls short by a uniform share of the gap. That noise averages out
over searches, but few may agree by luck. The mean shortfall is half the gap, and no number of searches removes it.
"""

import numpy as np
import pandas as pd

from ..samples.frame import Codes
from .statistics import PAIRED, ROUNDED, Floats, compute_t_quantile

# For a difference from the baseline, on the log scale: the standard error from the gaps, and the signed bias.
NOISE, BIAS = COLUMNS = ["search_noise", "search_bias"]


def describe_searches(samples: pd.DataFrame, row: Codes, rows: pd.DataFrame) -> pd.DataFrame:
    """Add COLUMNS and the highest `missed_rate` to the rows, if the samples have searches."""
    if "missed_rate" not in samples:
        return rows
    value, missed = samples["value"].to_numpy(), samples["missed_rate"].to_numpy()
    known = (value > 0) & (missed > value) & np.isfinite(missed)
    row, gap, base = row[known], np.log(missed[known] / value[known]), rows["base"].to_numpy()
    searches = np.maximum(np.bincount(row, minlength=len(rows)), 1)
    variance = np.bincount(row, gap**2 / 12, len(rows)) / searches**2
    shortfall = np.bincount(row, gap / 2, len(rows)) / searches
    return rows.assign(
        missed_rate=pd.Series(missed[known]).groupby(row).max(),
        **{NOISE: np.sqrt(variance + variance[base]), BIAS: shortfall - shortfall[base]},
    )


def compute_least_error(noise: Floats, bias: Floats, df: Floats) -> Floats:
    return np.asarray(noise + np.abs(bias) / compute_t_quantile(df), float)


def widen(rows: pd.DataFrame) -> None:
    """Raise the errors of hosts' rows, or of their summaries, to what the searches can resolve."""
    if NOISE not in rows:
        return
    own = rows[(rows[NOISE] > 0) & (rows["rounds"] >= 2) & ~rows["is_baseline"]]
    df = own["df"].fillna(own["rounds"] - 1).to_numpy(float)
    least = compute_least_error(own[NOISE].to_numpy(), own[BIAS].to_numpy(), df)
    rows.loc[own.index, "error"], rows.loc[own.index, "df"] = np.fmax(own["error"], least), df
    rows.loc[own.index, "spread"] = np.fmax(own["spread"], own[NOISE] * np.sqrt(own["rounds"]))
    if "test" in rows:
        # Where the gaps are wider than the rounding, equal results are chance, and more rounds do help.
        is_chance = (own["test"] == "") | ((own["test"] == ROUNDED) & (least > 1.5 * own["error"]))
        rows.loc[own.index, "test"] = own["test"].mask(is_chance, PAIRED)
