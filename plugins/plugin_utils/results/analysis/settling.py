"""Estimate how many rounds would settle a result that is inconclusive so far."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from ...settings.table import MAX_ROUNDS
from . import looks
from .statistics import ALPHA, Floats, compute_t_quantile

MAX_ROUNDS_SUGGESTED = 10_000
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


def count_rounds_for_pool(distance: Floats, pools: pd.DataFrame) -> Floats:
    """Count the rounds on each of a pool's hosts after which a later look would detect a difference of `distance`.

    More rounds shrink only the trials' noise. With one round on each host, all of the spread is taken to be noise.
    """
    hosts, df, spread, rounds, looked = pools[["hosts", "df", "spread", "rounds", "looks"]].to_numpy(float).T
    noise = np.fmin(pools["noise"].to_numpy(float), spread)
    level = looks.compute_level(np.minimum(looked + 1, looks.MOST_LOOKS))
    most_spread = distance * np.sqrt(hosts) / (compute_t_quantile(df, level) + special.ndtri(POWER))
    room = most_spread**2 - (spread**2 - noise**2)
    with np.errstate(divide="ignore", invalid="ignore"):
        needed = np.where(room > 0, np.ceil(rounds * noise**2 / room), np.inf)
    return np.asarray(np.minimum(needed, MAX_ROUNDS_SUGGESTED), float)


def forecast_decision(
    units: int, spread: float, look: int, budget_pct: float | None, precision_pct: float | None
) -> float:
    """Return the chance that so many hosts or rounds pass a budget or reach a precision, if the true cost is 0."""
    if units < 2:
        return 0.0
    df, error, chances = np.array([units - 1.0]), spread / np.sqrt(units), [0.0]
    if budget_pct is not None:
        t = compute_t_quantile(df, float(looks.compute_level(np.array(float(look)))))
        # The normal approximation of the non-central t distribution.
        chances += [*special.ndtr((np.log1p(budget_pct / 100) / error - t) / np.sqrt(1 + t**2 / (2 * df)))]
    if precision_pct is not None:
        chances += [*special.chdtr(df, df * (np.log1p(precision_pct / 100) / compute_t_quantile(df) / error) ** 2)]
    return float(max(chances))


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
