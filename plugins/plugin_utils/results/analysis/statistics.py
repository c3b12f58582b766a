"""Compare every row with its baseline at once, on the log scale. Trials are the only evidence."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import special

from ..samples.frame import Codes, first_rows

ALPHA = 0.05
PAIRED, WELCH, STEIN, ROUNDED = "paired", "welch", "stein", "rounded"
# Pairing may leave out at most this share of a comparison's rounds. Beyond it, Welch's test takes them all.
MOST_UNPAIRED = 0.25
MAX_ROUNDS_SUGGESTED = 10_000
# Spread below this is rounding in the logarithm, not measurement.
NO_SPREAD = 1e-12
# The chance of taking steady later rounds for noisier ones.
_UNSTEADY = 0.001

Floats = npt.NDArray[np.float64]
Flags = npt.NDArray[np.bool_]


def t_quantile(df: Floats, level: Floats | float = ALPHA) -> Floats:
    if np.ndim(level):
        return np.asarray(special.stdtrit(df, 1 - level / 2), float)
    # SciPy's quantile is slow, and most rows share their degrees of freedom.
    distinct, index = np.unique(df, return_inverse=True)
    return np.asarray(special.stdtrit(distinct, 1 - level / 2)[index], float)


def two_sided_p(t: Floats, df: Floats) -> Floats:
    return np.asarray(2 * special.stdtr(df, -np.abs(t)), float)


def moments(group: Codes, values: Floats, groups: int) -> tuple[Floats, Floats, Floats]:
    """Each group's size, mean and sample variance; NaN where it has too few values."""
    n = np.bincount(group, minlength=groups).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.bincount(group, values, groups) / n
        squares = np.bincount(group, (values - mean[group]) ** 2, groups)
        return n, mean, np.where(n > 1, squares / (n - 1), np.nan)


@dataclass(frozen=True)
class Means:
    """The mean of each group of per-round values, and what its interval is made from."""

    rounds: Floats
    mean: Floats
    variance: Floats
    df: Floats
    # By Stein's rule, the variance is that of the first rounds alone.
    staged: Flags
    # The later rounds scatter too much for that to be believed, so it is that of all rounds.
    unsteady: Flags


def means(group: Codes, values: Floats, first: Flags, groups: int) -> Means:
    """`first` marks the values from which the number of rounds was chosen; none where it was fixed."""
    n, mean, variance = moments(group, values, groups)
    first_n, _, first_variance = moments(group[first], values[first], groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        later = (variance * (n - 1) - first_variance * (first_n - 1)) / (n - first_n)
        unsteady = (n > first_n) & (special.fdtrc(n - first_n, first_n - 1, later / first_variance) < _UNSTEADY)
    staged = (first_n >= 2) & ~unsteady
    return Means(
        n, mean, np.where(staged, first_variance, variance), np.where(staged, first_n, n) - 1, staged, unsteady
    )


def in_first_stage(trials: pd.DataFrame) -> Flags:
    if "first_rounds" not in trials:
        return np.zeros(len(trials), bool)
    return np.asarray(trials["round"] <= trials["first_rounds"], bool)


def compare(trials: pd.DataFrame, base: Codes, rounding: Floats | None = None) -> pd.DataFrame:
    """For each row, the difference in `cost` from the row that `base` names, with its standard error.

    `rounding` bounds the error of each row's mean cost, where its values are too coarse to vary.
    """
    rows = len(base)
    row = trials["row"].to_numpy()
    n, mean, variance = moments(row, trials["cost"].to_numpy(), rows)
    pairs, unpaired, all_rounds = _paired(trials, base)
    roundless = np.bincount(row, trials["round"].isna(), rows) > 0
    paired = (pairs.rounds >= 2) & ~roundless & ~roundless[base]
    paired &= pairs.staged | (unpaired <= MOST_UNPAIRED * all_rounds)
    with np.errstate(divide="ignore", invalid="ignore"):
        own = variance / n
        welch_df = (own + own[base]) ** 2 / (own**2 / (n - 1) + (own**2 / (n - 1))[base])
        error = np.sqrt(np.where(paired, pairs.variance / pairs.rounds, own + own[base]))
    rounds = np.where(paired, pairs.rounds, np.minimum(n, n[base]))
    df = np.where(paired, pairs.df, np.where(error > NO_SPREAD, welch_df, rounds - 1))
    least = np.zeros(rows) if rounding is None else _rounding_error(rounding, rounding[base], rounds, df)
    rounded = (least > error) & (rounds >= 2)
    error = np.where(rounded, least, error)
    tested = (error > NO_SPREAD) & (base != np.arange(rows))
    return pd.DataFrame(
        {
            "trials": (n - np.bincount(row[_borrowed(trials)], minlength=rows)).astype(int),
            "mean_cost": mean,
            "difference": np.where(paired, pairs.mean, mean - mean[base]),
            "error": np.where(tested, error, np.nan),
            "df": np.where(tested, df, np.nan),
            # The standard deviation of one round's difference.
            "spread": np.sqrt(np.where(paired, pairs.variance, variance + variance[base])),
            "test": np.select([~tested, rounded, ~paired, pairs.staged], ["", ROUNDED, WELCH, STEIN], PAIRED),
            "rounds": rounds.astype(int),
            "unpaired": np.where(paired, unpaired, 0).astype(int),
            "unsteady": tested & paired & pairs.unsteady,
        }
    )


def _rounding_error(own: Floats, other: Floats, rounds: Floats, df: Floats) -> Floats:
    """The standard error whose interval spans both sides' rounding, and the noise that a few equal values may hide."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.fmax((own + other) / t_quantile(df), np.hypot(own, other) / np.sqrt(3 * rounds)), float)


def _borrowed(trials: pd.DataFrame) -> Flags:
    return trials["borrowed"].to_numpy(bool) if "borrowed" in trials else np.zeros(len(trials), bool)


def _paired(trials: pd.DataFrame, base: Codes) -> tuple[Means, Floats, Floats]:
    """The differences by round, how many rounds of a row or its baseline lack a partner, and how many they have."""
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
    unpaired = rounds + rounds[base] - 2 * np.bincount(row[found], minlength=len(base))
    at = first_rows(np.asarray(cell, np.int64))
    if (borrowed := _borrowed(known)[at]).any():
        # A boot that stands in for its twin's is no evidence of how the two differ.
        boot = known["boot"].to_numpy()[at]
        found &= ~((borrowed | borrowed[partner]) & (boot == boot[partner]) & (row != base[row]))
    differences = cost[found] - cost[partner[found]]
    return means(row[found], differences, in_first_stage(known)[at][found], len(base)), unpaired, rounds + rounds[base]


def holm(p: Floats, family: Codes | int = 0) -> Floats:
    """Holm's step-down adjustment within each family, or over all. A NaN is no test, and stays NaN."""
    tests = pd.DataFrame({"p": p, "family": family}).dropna().sort_values("p", kind="stable")
    remaining = tests.groupby("family").cumcount(ascending=False) + 1
    adjusted = (tests["p"] * remaining).groupby(tests["family"]).cummax().clip(upper=1)
    return adjusted.reindex(range(len(p))).to_numpy(float)
