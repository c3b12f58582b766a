"""Estimate each part's cost from fold-over pairs of boots, by least squares.

A part adds a fixed share to a host's time, and hosts differ in speed. So a pair's difference, divided by the pair's
mean, is linear in the parts' costs and the same on a slow host as on a fast one.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..samples.frame import Codes
from .statistics import NO_SPREAD, Floats

_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Pairs:
    # A row for each pair, and a column for each part: 1 if it is on in the first config, and -1 if in the second.
    signs: Floats
    # The logs of the two configs' times.
    first: Floats
    second: Floats
    host: Codes


@dataclass(frozen=True)
class Effects:
    # For each part, then the unexplained rest, then the total. All are shares of the time with every part off.
    # A cost is NaN if the pairs do not determine it.
    cost: Floats
    error: Floats
    df: Floats
    # How far a typical config lies from the sum of its parts, beyond the noise, and the chance that noise does that.
    # Only a host that booted several pairs shows this.
    interaction: float
    interaction_p: float


def estimate_effects(pairs: Pairs) -> Effects:
    signs = pairs.signs
    gaps = 2 * np.tanh((pairs.first - pairs.second) / 2)
    # Each figure is a weighted sum of the gaps, and has a row of weights.
    parts = np.linalg.pinv(signs, _TOLERANCE)
    df = len(signs) - round(np.trace(parts @ signs))
    squares = float(np.sum((gaps - signs @ (parts @ gaps)) ** 2))
    parts[np.abs(np.diag(parts @ signs) - 1) > _TOLERANCE] = np.nan
    # The pairs of all parts against none measure the total.
    ends = np.trunc(signs.mean(axis=1))
    total = ends / np.sum(ends**2) if ends.any() else np.full(len(ends), np.nan)
    rest = total - parts.sum(axis=0)
    # The total may be needed to tell the parts apart. Then nothing is left to check their sum against.
    rest = rest if np.abs(rest).max() > _TOLERANCE else rest * np.nan
    weights = np.vstack([parts, rest, total])

    # The rest is one of the residuals. Only the others are its noise, or it could never stand out from them.
    noise, dfs = np.full(len(weights), squares), np.full(len(weights), float(df))
    noise[-2], dfs[-2] = max(squares - (rest @ gaps) ** 2 / (rest @ rest), 0), df - 1
    dfs[dfs < 1] = np.nan

    # A pair's mean has half of every part in it. This is the share of it that remains with every part off.
    whole = total if ends.any() else parts.sum(axis=0)
    base = share if (share := 1 - whole @ gaps / 2) > 0 else np.nan
    cost = weights @ gaps / base
    gradient = (weights + np.outer(cost, whole) / 2) / base
    error = np.sqrt(noise / dfs * np.sum(gradient**2, axis=1))
    size, p = _test_interactions(pairs, gaps, squares, df)
    return Effects(cost, np.where(error > NO_SPREAD, error, np.nan), dfs, size / base, p)


def _test_interactions(pairs: Pairs, gaps: Floats, squares: float, df: int) -> tuple[float, float]:
    """Compare the means of a host's pairs. Each has every part once, so only interactions and noise set them apart."""
    _, host, sizes = np.unique(pairs.host, return_inverse=True, return_counts=True)
    spare = len(host) - len(sizes)
    if not (spare and df):
        return np.nan, np.nan
    means = np.logaddexp(pairs.first, pairs.second)
    found = np.sum((means - (np.bincount(host, means) / sizes)[host]) ** 2) / spare
    # The variance that a boot's noise gives to a pair's mean, from that which it gives to a gap.
    noise = max(squares / df, NO_SPREAD) * np.mean(1 + gaps**2 / 4) / (4 * np.mean((1 - gaps**2 / 4) ** 2) + NO_SPREAD)
    return float(np.sqrt(max(found - noise, 0))), float(special.fdtrc(spare, df, found / noise))
