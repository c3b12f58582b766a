"""How many rounds would probably settle a question that the present ones leave open."""

from functools import cache

import numpy as np
from scipy import special

from . import looks
from .statistics import ALPHA, MAX_ROUNDS_SUGGESTED, Floats, t_quantile

# The chance of ending on the right side of one limit. Between two limits, that makes 80%.
POWER = 0.9
# A few rounds often understate the noise, so it is taken at this upper confidence limit.
NOISE_CONFIDENCE = 0.7

_ROUNDS = np.arange(2.0, MAX_ROUNDS_SUGGESTED + 1)


def rounds_to_fit(distance: Floats, spread: Floats, df: Floats) -> Floats:
    """The rounds after which the 95% interval would end short of a limit that lies this far from the truth."""
    return _rounds(distance, spread, df, _reach(later_look=False))


def rounds_to_decide(distance: Floats, spread: Floats, df: Floats) -> Floats:
    """The same for a test, which by then is a later look."""
    return _rounds(distance, spread, df, _reach(later_look=True))


@cache
def _reach(later_look: bool) -> Floats:
    """For each number of rounds, the most noise that it overcomes, in multiples of the distance."""
    level = looks.level(np.maximum(looks.assumed(_ROUNDS), 2)) if later_look else ALPHA
    reach = np.sqrt(_ROUNDS) / (t_quantile(_ROUNDS - 1, level) + special.ndtri(POWER))
    # Each look brings a stricter level, which the rounds just after it must overcome too.
    return np.asarray(np.minimum.accumulate(reach[::-1])[::-1], float)


def _rounds(distance: Floats, spread: Floats, df: Floats, reach: Floats) -> Floats:
    distinct, index = np.unique(df, return_inverse=True)
    likely_spread = spread * np.sqrt(distinct / special.chdtri(distinct, NOISE_CONFIDENCE))[index]
    with np.errstate(divide="ignore", invalid="ignore"):
        at = np.searchsorted(reach, likely_spread / distance)
    return np.asarray(_ROUNDS[np.minimum(at, len(_ROUNDS) - 1)], float)
