"""Estimate how many rounds would settle a result that is inconclusive so far."""

from functools import cache

import numpy as np
from scipy import special

from ...settings.table import MAX_ROUNDS
from . import looks
from .statistics import ALPHA, MAX_ROUNDS_SUGGESTED, Floats, compute_t_quantile

POWER = 0.8
# A few rounds often understate the noise. So `count_rounds_to_fit` uses this upper confidence limit of it.
NOISE_CONFIDENCE = 0.7

_ROUNDS = np.arange(2.0, MAX_ROUNDS_SUGGESTED + 1)


def count_rounds_to_fit(distance: Floats, spread: Floats, df: Floats) -> Floats:
    """Count the rounds after which both ends of the 95% interval would be within `distance` of the true value."""
    distinct, index = np.unique(df, return_inverse=True)
    likely_spread = spread * np.sqrt(distinct / special.chdtri(distinct, NOISE_CONFIDENCE))[index]
    return _look_up_rounds(distance, likely_spread, _tabulate_fitting_noise())


def count_rounds_to_decide(distance: Floats, spread: Floats) -> Floats:
    """Count the rounds after which a test at a later look would detect a difference of `distance`."""
    return _look_up_rounds(distance, spread, _tabulate_deciding_noise())


def describe_rounds(rounds: float, goal: str = "") -> str:
    amount = "over" if rounds >= MAX_ROUNDS_SUGGESTED else "about"
    text = f"{amount} {rounds:,.0f} rounds would settle it{goal}"
    return f"{text}, but a run takes at most {MAX_ROUNDS}: make the host quieter" if rounds > MAX_ROUNDS else text


@cache
def _tabulate_fitting_noise() -> Floats:
    """Return for each number of rounds the most noise at which the interval fits, in multiples of the distance."""
    return np.asarray(
        np.sqrt(_ROUNDS) / (compute_t_quantile(_ROUNDS - 1, ALPHA) + special.ndtri((1 + POWER) / 2)), float
    )


@cache
def _tabulate_deciding_noise() -> Floats:
    level = looks.compute_level(np.maximum(looks.estimate_from_rounds(_ROUNDS), 2))
    most_noise = np.sqrt(_ROUNDS) / (compute_t_quantile(_ROUNDS - 1, level) + special.ndtri(POWER))
    # Each look makes the level stricter. The advice must also hold just after the next look.
    return np.asarray(np.minimum.accumulate(most_noise[::-1])[::-1], float)


def _look_up_rounds(distance: Floats, spread: Floats, most_noise: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        at = np.searchsorted(most_noise, spread / distance)
    return np.asarray(_ROUNDS[np.minimum(at, len(_ROUNDS) - 1)], float)
