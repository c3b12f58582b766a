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


def overhead_pct(maps: Sequence[Curves]) -> float:
    return float(np.concatenate([each.per_tick_pct for each in maps]).mean())


def by_sum(own: Sequence[Ticks], base: Sequence[Ticks]) -> Curves:
    """Each side's sums are divided by its own count of runs, so one run more is no overhead."""
    own_mean, base_mean = (np.sum([trial.total for trial in side], axis=0) / runs(side) for side in (own, base))
    return Curves(own_mean, base_mean)


def by_minimum(own: Sequence[Ticks], base: Sequence[Ticks]) -> Curves | None:
    """A minimum falls with every further run, so both sides give the same number, or there is no figure."""
    wanted = equal_runs(own, base)
    if not wanted:
        return None

    def least(side: Sequence[Ticks]) -> Floats:
        trials = _running_totals(side).index(wanted) + 1
        return np.asarray(np.min([trial.minimum for trial in side[:trials]], axis=0), float)

    return Curves(least(own), least(base))


def runs(side: Sequence[Ticks]) -> int:
    return sum(trial.runs for trial in side)


def equal_runs(own: Sequence[Ticks], base: Sequence[Ticks]) -> int:
    """The most runs that both sides' first trials add up to; 0 if they never agree."""
    return max({*_running_totals(own)} & {*_running_totals(base)}, default=0)


def impossible_sums(trial: Ticks) -> int:
    """How many sums are smaller than they would be had every run been as fast as the fastest."""
    return int((_room(trial) < trial.runs).sum())


def most_runs(trial: Ticks) -> int:
    """The stated count of runs, or the most that the sums leave room for."""
    return int(min(trial.runs, _room(trial).min()))


def _room(trial: Ticks) -> Floats:
    return np.asarray(np.divide(trial.total, trial.minimum) * _ROUNDING, float)


def _running_totals(side: Sequence[Ticks]) -> list[int]:
    return list(accumulate(trial.runs for trial in side))
