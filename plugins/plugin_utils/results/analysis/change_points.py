"""Find the steps in a series of runs whose hosts may differ. All values are logarithms.

Two runs that share a host share its speed, so the runs are not independent, and each has its own error. The
change-point libraries assume neither. See docs/method.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse, special
from scipy.sparse import csgraph

from ...settings.table import MIN_POOL_HOSTS
from .statistics import Floats

# The assumed variation between days counts as much as this many runs. So a short, calm series proves no small step.
PRIOR_RUNS = 2
# The search ends after this many steps in a row that do not pay. A step and its rollback only pay together.
LOOK_AHEAD = 4
# A position is ruled out if its likelihood ratio to the best one is above this (95%; Siegmund 1988).
RULED_OUT = 7.35
_LEAST_VARIANCE = 0.003**2
# With this variance between hosts, a host is in effect only compared with itself.
_UNKNOWN_HOSTS = 1.0


@dataclass(frozen=True)
class Levels:
    """Each run's value for an average host, and their covariance."""

    values: Floats
    covariance: Floats


@dataclass(frozen=True)
class Step:
    # The first run after the step, and the other runs that may be the first.
    at: int
    others: list[int]
    before: float
    after: float
    # Half of the 95% interval of the step's size.
    margin: float


def group_comparable_runs(table: Floats) -> list[list[int]]:
    """Group the runs of a table of runs by hosts. Too few hosts do not speak for others, so their runs must overlap."""
    seen = ~np.isnan(table)
    if seen.sum(axis=1).max() >= MIN_POOL_HOSTS:
        return [list(range(len(table)))]
    groups, group = _connect_runs(table)
    return [np.flatnonzero(group == number).tolist() for number in range(groups)]


def estimate_levels(table: Floats) -> Levels:
    """Take the hosts' own speeds out of a table of runs by hosts, in which NaN means not measured."""
    hosts = (~np.isnan(table)).sum(axis=1)
    # The variance of one host between runs, apart from what all hosts share.
    _, _, residuals = _fit_hosts(table, _LEAST_VARIANCE / _UNKNOWN_HOSTS)
    df = hosts.sum() - sum(table.shape) + _connect_runs(table)[0]
    within = max(np.nansum(residuals**2) / df if df else 0, _LEAST_VARIANCE)
    between = _UNKNOWN_HOSTS
    if hosts.max() >= MIN_POOL_HOSTS:
        scatter = np.nansum((table - np.nanmean(table, axis=1, keepdims=True)) ** 2) / (hosts - 1).sum()
        between = max(scatter - within, _LEAST_VARIANCE)
    values, covariance, _ = _fit_hosts(table, within / between)
    return Levels(values, within * covariance)


def find_steps(levels: Levels, noise: Floats, alpha: float) -> list[Step]:
    """Return the steps. `noise` is each run's assumed variance. A flat series has a step with the chance `alpha`."""
    size = len(levels.values)
    if size < 2:
        return []
    model = _Model(levels, noise)
    best: list[int] = []
    tried: list[int] = []
    best_score, penalty = math.log(model.measure_misfit([])), 0.0
    while len(tried) < min(size - 1, len(best) + LOOK_AHEAD):
        tried = model.add_step(tried)
        # Each step must pass a t test, after Bonferroni's correction for the positions that it could have had.
        df = model.count_df(tried)
        penalty += math.log1p(special.stdtrit(df, alpha / 2 / (size - 1)) ** 2 / df)
        if (score := math.log(model.measure_misfit(tried)) + penalty) < best_score:
            best, best_score = tried, score
    return model.describe_steps(best)


def _connect_runs(table: Floats) -> tuple[int, np.ndarray]:
    seen = sparse.csr_array(~np.isnan(table), dtype=float)
    return csgraph.connected_components(seen @ seen.T, directed=False)


def _fit_hosts(table: Floats, shrinkage: float) -> tuple[Floats, Floats, Floats]:
    """Solve Henderson's mixed-model equations, with a fixed effect for each run and a random one for each host."""
    seen, mean = ~np.isnan(table), np.nanmean(table)
    known = np.where(seen, table - mean, 0)
    weights = seen / (seen.sum(axis=0) + shrinkage)
    covariance = np.linalg.inv(np.diag(seen.sum(axis=1)) - weights @ seen.T)
    runs = covariance @ (known.sum(axis=1) - weights @ known.sum(axis=0))
    hosts = ((known - runs[:, None]) * weights).sum(axis=0)
    return runs + mean, covariance, table - mean - runs[:, None] - hosts


class _Model:
    """Generalised least squares for a level that steps at given positions."""

    def __init__(self, levels: Levels, noise: Floats) -> None:
        self.size = len(noise)
        root = np.linalg.cholesky(levels.covariance + np.diag(noise))
        self.values = linalg.solve_triangular(root, levels.values, lower=True)
        # Column k is a step at run k. Column 0 is the first level.
        self.columns = linalg.solve_triangular(root, np.tri(self.size), lower=True)

    def count_df(self, steps: Sequence[int]) -> int:
        return self.size - 1 - len(steps) + PRIOR_RUNS

    def measure_misfit(self, steps: Sequence[int]) -> float:
        return float((self._remove(steps, self.values) ** 2).sum()) + PRIOR_RUNS

    def add_step(self, steps: Sequence[int]) -> list[int]:
        """Add the best step, and then move each step to its best position, given the others."""
        found = [*steps, int(self._measure_gains(steps).argmax())]
        for _ in range(len(found) - 1):
            found = [*found[1:], int(self._measure_gains(found[1:]).argmax())]
        return sorted(found)

    def describe_steps(self, steps: list[int]) -> list[Step]:
        inverse, df = np.linalg.pinv(self.columns[:, [0, *steps]]), self.count_df(steps)
        variance = self.measure_misfit(steps) / df
        margins = special.stdtrit(df, 0.975) * np.sqrt(variance * (inverse**2).sum(axis=1))
        found, bounds = [], [0, *steps, self.size]
        for number, (before, after) in enumerate(pairwise(np.cumsum(inverse @ self.values).tolist())):
            first, at, last = bounds[number : number + 3]
            gains = self._measure_gains([each for each in steps if each != at])
            others = [k for k in range(first + 1, last) if k != at and gains[at] - gains[k] < RULED_OUT * variance]
            found.append(Step(at, others, before, after, float(margins[number + 1])))
        return found

    def _measure_gains(self, steps: Sequence[int]) -> Floats:
        """Return by how much one more step would lower the misfit, at each position."""
        columns = self._remove(steps, self.columns)
        lengths = (columns**2).sum(axis=0)
        lengths[[0, *steps]] = np.inf
        gains: Floats = (self._remove(steps, self.values) @ columns) ** 2 / lengths
        gains[[0, *steps]] = -1
        return gains

    def _remove(self, steps: Sequence[int], data: Floats) -> Floats:
        basis = np.linalg.qr(self.columns[:, [0, *steps]]).Q
        return np.asarray(data - basis @ (basis.T @ data), float)
