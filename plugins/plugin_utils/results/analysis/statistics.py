"""Compare every row with its baseline at once, on the log scale. Trials are the only evidence."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import special

from ...common.metric import HIGHER
from ..samples.frame import Codes, find_first_rows

ALPHA = 0.05
PAIRED, WELCH, STEIN, ROUNDED = "paired", "welch", "stein", "rounded"
# A paired test may drop at most this share of the rounds. If it would drop more, Welch's test is used.
MOST_UNPAIRED = 0.25
# Spread below this is rounding in the logarithm, not measurement.
NO_SPREAD = 1e-12
# The chance of wrongly finding the later rounds noisier than the first.
_UNSTEADY = 0.001
# A secondary metric with zeros, such as a count of errors, has no ratio. It is compared by its plain mean.
COUNT_COLUMNS = ["count_trials", "count_mean", "count_variance"]
MOST_DECIMALS = 9
# Rounding is ignored where the values' spread is this many half steps or more.
FINE_SPREAD = 10

Floats = npt.NDArray[np.float64]
Flags = npt.NDArray[np.bool_]


def compute_t_quantile(df: Floats, level: Floats | float = ALPHA) -> Floats:
    if np.ndim(level):
        return np.asarray(special.stdtrit(df, 1 - level / 2), float)
    # SciPy's quantile is slow, and most rows share their degrees of freedom.
    distinct, index = np.unique(df, return_inverse=True)
    return np.asarray(special.stdtrit(distinct, 1 - level / 2)[index], float)


def compute_two_sided_p(t: Floats, df: Floats) -> Floats:
    return np.asarray(2 * special.stdtr(df, -np.abs(t)), float)


def compute_moments(group: Codes, values: Floats, groups: int) -> tuple[Floats, Floats, Floats]:
    """Return each group's size, mean and sample variance. They are NaN if the group has too few values."""
    n = np.bincount(group, minlength=groups).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.bincount(group, values, groups) / n
        squares = np.bincount(group, (values - mean[group]) ** 2, groups)
        return n, mean, np.where(n > 1, squares / (n - 1), np.nan)


@dataclass(frozen=True)
class Rounding:
    """How far rounding may have moved the log of each row's values."""

    # Half of the last digit's step. It is 0 where that is far below the values' spread.
    half_step: Floats
    # The same, but only where the values are too coarse to vary. More trials do not average that error away.
    bias: Floats


@dataclass(frozen=True)
class Means:
    """The mean of each group of per-round values, and what its interval is made from."""

    rounds: Floats
    mean: Floats
    variance: Floats
    df: Floats
    # True if the variance comes from the first rounds alone, as in Stein's rule.
    staged: Flags
    # True if the later rounds are much noisier than the first. The variance then comes from all rounds.
    unsteady: Flags


def compute_means(group: Codes, values: Floats, first: Flags, groups: int) -> Means:
    """Average each group. `first` marks the values from which the number of rounds was chosen, if it was chosen."""
    n, mean, variance = compute_moments(group, values, groups)
    first_n, _, first_variance = compute_moments(group[first], values[first], groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        later = (variance * (n - 1) - first_variance * (first_n - 1)) / (n - first_n)
        unsteady = (n > first_n) & (special.fdtrc(n - first_n, first_n - 1, later / first_variance) < _UNSTEADY)
    staged = (first_n >= 2) & ~unsteady
    return Means(
        n, mean, np.where(staged, first_variance, variance), np.where(staged, first_n, n) - 1, staged, unsteady
    )


def mark_first_stage(trials: pd.DataFrame) -> Flags:
    if "first_rounds" not in trials:
        return np.zeros(len(trials), bool)
    return np.asarray(trials["round"] <= trials["first_rounds"], bool)


def compare(trials: pd.DataFrame, base: Codes, rounding: Rounding | None = None) -> pd.DataFrame:
    """Return each row's difference in `cost` from the row that `base` names, with its standard error."""
    rows = len(base)
    row = trials["row"].to_numpy()
    n, mean, variance = compute_moments(row, trials["cost"].to_numpy(), rows)
    pairs, unpaired, all_rounds = _pair_by_round(trials, base)
    roundless = np.bincount(row, trials["round"].isna(), rows) > 0
    paired = (pairs.rounds >= 2) & ~roundless & ~roundless[base]
    paired &= pairs.staged | (unpaired <= MOST_UNPAIRED * all_rounds)
    with np.errstate(divide="ignore", invalid="ignore"):
        own = variance / n
        welch_df = (own + own[base]) ** 2 / (own**2 / (n - 1) + (own**2 / (n - 1))[base])
        error = np.sqrt(np.where(paired, pairs.variance / pairs.rounds, own + own[base]))
    rounds = np.where(paired, pairs.rounds, np.minimum(n, n[base]))
    df = np.where(paired, pairs.df, np.where(error > NO_SPREAD, welch_df, rounds - 1))
    bias = np.zeros(rows) if rounding is None else rounding.bias
    least = compute_rounding_error(bias, bias[base], rounds, df)
    rounded = (least > error) & (rounds >= 2)
    error = np.where(rounded, least, error)
    if rounding is not None:
        # Differences between coarse values often agree by chance. They cannot be steadier than their rounding.
        error = np.maximum(error, compute_rounding_noise(rounding.half_step, rounding.half_step[base], rounds))
    tested = (error > NO_SPREAD) & (base != np.arange(rows))
    return pd.DataFrame(
        {
            "trials": (n - np.bincount(row[_mark_borrowed(trials)], minlength=rows)).astype(int),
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


def compute_rounding_error(own: Floats, other: Floats, rounds: Floats, df: Floats) -> Floats:
    """Return a standard error that covers the rounding on both sides, and the noise that equal values may hide."""
    return np.asarray(
        np.fmax((own + other) / compute_t_quantile(df), compute_rounding_noise(own, other, rounds)), float
    )


def compute_rounding_noise(own: Floats, other: Floats, rounds: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.hypot(own, other) / np.sqrt(3 * rounds), float)


def _mark_borrowed(trials: pd.DataFrame) -> Flags:
    return trials["borrowed"].to_numpy(bool) if "borrowed" in trials else np.zeros(len(trials), bool)


def _pair_by_round(trials: pd.DataFrame, base: Codes) -> tuple[Means, Floats, Floats]:
    """Return the mean differences by round, the number of unpaired rounds, and the number of rounds on both sides."""
    known = trials[trials["round"].notna()]
    round_code, distinct = pd.factorize(known["round"])
    span = max(len(distinct), 1)
    # Several trials of a config in one round share that round's luck, and count as one.
    cell, keys = pd.factorize(known["row"].to_numpy() * span + round_code)
    _, cost, _ = compute_moments(np.asarray(cell, np.int64), known["cost"].to_numpy(), len(keys))
    row = keys // span
    partner = pd.Index(keys).get_indexer(pd.Index(base[row] * span + keys % span))
    found = partner >= 0
    rounds = np.bincount(row, minlength=len(base)).astype(float)
    unpaired = rounds + rounds[base] - 2 * np.bincount(row[found], minlength=len(base))
    at = find_first_rows(np.asarray(cell, np.int64))
    if (borrowed := _mark_borrowed(known)[at]).any():
        # A reused trial must not be paired with itself. That would say nothing about how the two configs differ.
        boot = known["boot"].to_numpy()[at]
        found &= ~((borrowed | borrowed[partner]) & (boot == boot[partner]) & (row != base[row]))
    differences = cost[found] - cost[partner[found]]
    return (
        compute_means(row[found], differences, mark_first_stage(known)[at][found], len(base)),
        unpaired,
        rounds + rounds[base],
    )


def adjust_holm(p: Floats, family: Codes | int = 0) -> Floats:
    """Apply Holm's step-down adjustment within each family, or over all tests. A NaN is not a test, and stays NaN."""
    tests = pd.DataFrame({"p": p, "family": family}).dropna().sort_values("p", kind="stable")
    remaining = tests.groupby("family").cumcount(ascending=False) + 1
    adjusted = (tests["p"] * remaining).groupby(tests["family"]).cummax().clip(upper=1)
    return adjusted.reindex(range(len(p))).to_numpy(float)


def describe_counts(values: pd.DataFrame, rows: int) -> dict[str, Floats]:
    return dict(
        zip(COUNT_COLUMNS, compute_moments(values["row"].to_numpy(), values["value"].to_numpy(), rows), strict=True)
    )


def compare_counts(
    rows: pd.DataFrame, baselines: pd.DataFrame, allowed_pct: Floats | float = 0
) -> tuple[Floats, Floats]:
    """Return how much worse each row is than its baseline plus the allowance, and Welch's two-sided p for that."""
    own, base = rows[COUNT_COLUMNS].to_numpy(float).T, baselines[COUNT_COLUMNS].to_numpy(float).T
    higher = (rows["better"] == HIGHER).to_numpy()
    (n, mean, variance), (other_n, other_mean, other_variance) = (
        np.where(higher, base, own),
        np.where(higher, own, base),
    )
    factor = 1 + allowed_pct / 100
    size, first, second = mean - factor * other_mean, variance / n, factor**2 * other_variance / other_n
    with np.errstate(divide="ignore", invalid="ignore"):
        df = (first + second) ** 2 / (first**2 / (n - 1) + second**2 / (other_n - 1))
        p = compute_two_sided_p(size / np.sqrt(first + second), df)
    return size, np.where(first + second == 0, size == 0, p)


def bound_rounding(row: Codes, value: Floats, table: Codes) -> Rounding:
    """Find each row's rounding. A table's resolution is the last digit that any of its values uses, and at most 1."""
    _, mean, variance = compute_moments(row, value, len(table))
    spread, bound, bias = np.sqrt(variance), np.zeros(len(table)), np.zeros(len(table))
    unsettled = np.ones(len(table), bool)
    for decimals in range(MOST_DECIMALS + 1):
        half_step = 10.0**-decimals / 2
        coarse = unsettled & (spread < FINE_SPREAD * half_step)
        if not coarse.any():
            break
        scaled = value * 10.0**decimals
        has_more_digits = np.abs(scaled - np.rint(scaled)) > 1e-13 * scaled
        unsettled &= np.bincount(table[row], has_more_digits, len(table))[table] > 0
        found = coarse & ~unsettled & (mean > half_step)
        bound[found] = np.arctanh(half_step / mean[found])
        bias = np.where(found & (spread < half_step), bound, bias)
    return Rounding(bound, bias)
