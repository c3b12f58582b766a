"""How many rounds would probably settle a question that the present ones leave open."""

from functools import cache

import numpy as np
from scipy import special

from ...settings.parsing import MAX_ROUNDS
from . import looks
from .statistics import ALPHA, MAX_ROUNDS_SUGGESTED, Floats, t_quantile

POWER = 0.8
# A few rounds often understate the noise. Where both ends of an interval must fit, it is taken at this upper limit.
NOISE_CONFIDENCE = 0.7

_ROUNDS = np.arange(2.0, MAX_ROUNDS_SUGGESTED + 1)


def rounds_to_fit(distance: Floats, spread: Floats, df: Floats) -> Floats:
    """The rounds after which the 95% interval would lie within this distance of the truth, on both sides."""
    distinct, index = np.unique(df, return_inverse=True)
    likely_spread = spread * np.sqrt(distinct / special.chdtri(distinct, NOISE_CONFIDENCE))[index]
    return _fewest(distance, likely_spread, _fitting_reach())


def rounds_to_decide(distance: Floats, spread: Floats) -> Floats:
    """The rounds after which a test, by then at a later look, would tell the truth from a limit this far from it."""
    return _fewest(distance, spread, _deciding_reach())


def describe_rounds(rounds: float, goal: str = "") -> str:
    amount = "over" if rounds >= MAX_ROUNDS_SUGGESTED else "about"
    text = f"{amount} {rounds:,.0f} rounds would settle it{goal}"
    return f"{text}, but a run takes at most {MAX_ROUNDS}: make the host quieter" if rounds > MAX_ROUNDS else text


@cache
def _fitting_reach() -> Floats:
    """For each number of rounds, the most noise that it overcomes, in multiples of the distance."""
    return np.asarray(np.sqrt(_ROUNDS) / (t_quantile(_ROUNDS - 1, ALPHA) + special.ndtri((1 + POWER) / 2)), float)


@cache
def _deciding_reach() -> Floats:
    level = looks.level(np.maximum(looks.assumed(_ROUNDS), 2))
    reach = np.sqrt(_ROUNDS) / (t_quantile(_ROUNDS - 1, level) + special.ndtri(POWER))
    # Each look brings a stricter level, which the rounds just after it must overcome too.
    return np.asarray(np.minimum.accumulate(reach[::-1])[::-1], float)


def _fewest(distance: Floats, spread: Floats, reach: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        at = np.searchsorted(reach, spread / distance)
    return np.asarray(_ROUNDS[np.minimum(at, len(_ROUNDS) - 1)], float)
