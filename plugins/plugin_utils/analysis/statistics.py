"""Compare every row with its baseline at once, on the log scale. Trials are the only evidence."""

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import special

from ..samples.frame import Codes

ALPHA = 0.05
PAIRED, WELCH = "paired", "welch"
MAX_ROUNDS_SUGGESTED = 10_000
# Spread below this is rounding in the logarithm, not measurement.
_NO_SPREAD = 1e-12

Floats = npt.NDArray[np.float64]


def t_quantile(df: Floats) -> Floats:
    """SciPy's quantile is slow, and most rows share their degrees of freedom."""
    distinct, index = np.unique(df, return_inverse=True)
    return np.asarray(special.stdtrit(distinct, 1 - ALPHA / 2)[index], float)


def two_sided_p(t: Floats, df: Floats) -> Floats:
    return np.asarray(2 * special.stdtr(df, -np.abs(t)), float)


def moments(group: Codes, values: Floats, groups: int) -> tuple[Floats, Floats, Floats]:
    """Each group's size, mean and sample variance; NaN where it has too few values."""
    n = np.bincount(group, minlength=groups).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.bincount(group, values, groups) / n
        squares = np.bincount(group, (values - mean[group]) ** 2, groups)
        return n, mean, np.where(n > 1, squares / (n - 1), np.nan)


def compare(trials: pd.DataFrame, base: Codes) -> pd.DataFrame:
    """For each row, the difference in `cost` from the row that `base` names, with its standard error."""
    rows = len(base)
    row = trials["row"].to_numpy()
    n, mean, variance = moments(row, trials["cost"].to_numpy(), rows)
    pairs, pair_mean, pair_variance, rounds = _paired(trials, base)
    roundless = np.bincount(row, trials["round"].isna(), rows) > 0
    paired = (pairs >= 2) & ~roundless & ~roundless[base]
    with np.errstate(divide="ignore", invalid="ignore"):
        own = variance / n
        welch_df = (own + own[base]) ** 2 / (own**2 / (n - 1) + (own**2 / (n - 1))[base])
        error = np.sqrt(np.where(paired, pair_variance / pairs, own + own[base]))
    tested = (error > _NO_SPREAD) & (base != np.arange(rows))
    return pd.DataFrame(
        {
            "trials": n.astype(int),
            "mean_cost": mean,
            "difference": np.where(paired, pair_mean, mean - mean[base]),
            "error": np.where(tested, error, np.nan),
            "df": np.where(tested, np.where(paired, pairs - 1, welch_df), np.nan),
            # The standard deviation of one round's difference.
            "spread": np.sqrt(np.where(paired, pair_variance, variance + variance[base])),
            "test": np.where(tested, np.where(paired, PAIRED, WELCH), ""),
            "rounds": np.where(paired, pairs, np.minimum(n, n[base])).astype(int),
            "unpaired": np.where(paired, rounds + rounds[base] - 2 * pairs, 0).astype(int),
        }
    )


def _paired(trials: pd.DataFrame, base: Codes) -> tuple[Floats, Floats, Floats, Floats]:
    known = trials[trials["round"].notna()]
    round_code, distinct = pd.factorize(known["round"])
    span = max(len(distinct), 1)
    # Several trials of a config in one round share that round's luck, and count as one.
    cell, keys = pd.factorize(known["row"].to_numpy() * span + round_code)
    _, cost, _ = moments(np.asarray(cell, np.int64), known["cost"].to_numpy(), len(keys))
    row = keys // span
    partner = pd.Index(keys).get_indexer(pd.Index(base[row] * span + keys % span))
    found = partner >= 0
    rounds = np.bincount(row, minlength=len(base)).astype(float)
    return *moments(row[found], cost[found] - cost[partner[found]], len(base)), rounds


def holm(p: Floats, family: Codes) -> Floats:
    """Holm's step-down adjustment within each family. A NaN is no test, and stays NaN."""
    tests = pd.DataFrame({"p": p, "family": family}).dropna().sort_values("p", kind="stable")
    remaining = tests.groupby("family").cumcount(ascending=False) + 1
    adjusted = (tests["p"] * remaining).groupby(tests["family"]).cummax().clip(upper=1)
    return adjusted.reindex(range(len(p))).to_numpy(float)


def rounds_for(half_width: Floats, spread: Floats) -> Floats:
    """The fewest rounds whose interval would be this narrow, if the spread holds."""
    rounds = np.arange(2.0, MAX_ROUNDS_SUGGESTED + 1)
    narrowing = np.sqrt(rounds) / t_quantile(rounds - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        index = np.searchsorted(narrowing, spread / half_width)
    return np.asarray(rounds[np.minimum(index, len(rounds) - 1)], float)
