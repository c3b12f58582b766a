"""The two estimators of Factorio's test-000039: each is the mean, over the ticks, of a ratio to the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ...common.metric import Ticks
from .statistics import Floats

# Sums that went through a spreadsheet may be rounded.
_ROUNDING = 1 + 1e-6


@dataclass(frozen=True)
class Curves:
    """Each tick's time in a config and in its baseline, by one estimator."""

    own: Floats
    base: Floats

    @property
    def per_tick_pct(self) -> Floats:
        return 100 * (self.own / self.base - 1)


def compute_overhead_pct(maps: Sequence[Curves]) -> float:
    return float(np.concatenate([each.per_tick_pct for each in maps]).mean())


def estimate_by_sum(own: Sequence[Ticks], base: Sequence[Ticks]) -> Curves:
    """Compare the mean time of each tick. Each side is divided by its own number of runs, which may differ."""
    own_mean, base_mean = (np.sum([trial.total for trial in side], axis=0) / count_runs(side) for side in (own, base))
    return Curves(own_mean, base_mean)


def estimate_by_minimum(own: Sequence[Ticks], base: Sequence[Ticks]) -> Curves | None:
    """Compare the fastest time of each tick, over equally many runs because more runs lower a minimum.

    Return None if the two sides cannot be cut to the same number of runs.
    """
    wanted = count_equal_runs(own, base)
    if not wanted:
        return None

    def least(side: Sequence[Ticks]) -> Floats:
        trials = _accumulate_runs(side).index(wanted) + 1
        return np.asarray(np.min([trial.minimum for trial in side[:trials]], axis=0), float)

    return Curves(least(own), least(base))


def count_runs(side: Sequence[Ticks]) -> int:
    return sum(trial.runs for trial in side)


def count_equal_runs(own: Sequence[Ticks], base: Sequence[Ticks]) -> int:
    """Return the largest number of runs that the first trials of both sides add up to, or 0 if there is none."""
    return max({*_accumulate_runs(own)} & {*_accumulate_runs(base)}, default=0)


def count_impossible_sums(trial: Ticks) -> int:
    """Count the ticks whose sum is less than the minimum times the number of runs."""
    return int((_divide_sum_by_minimum(trial) < trial.runs).sum())


def count_possible_runs(trial: Ticks) -> int:
    """Return the stated number of runs, or fewer if the sums are too small for it."""
    return int(min(trial.runs, _divide_sum_by_minimum(trial).min()))


def _divide_sum_by_minimum(trial: Ticks) -> Floats:
    return np.asarray(np.divide(trial.total, trial.minimum) * _ROUNDING, float)


def _accumulate_runs(side: Sequence[Ticks]) -> list[int]:
    return list(accumulate(trial.runs for trial in side))
