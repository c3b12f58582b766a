"""Adding rounds and looking again gives chance another try, so each later look is held to a stricter level.

Look number k tests at 5% / k². The first look loses nothing, and all looks together err little more than it does.
"""

import numpy as np
import pandas as pd

from ..samples.frame import Codes, first_rows, group_codes
from .statistics import ALPHA, STEIN, Floats

# Where the samples do not say how often their rounds were extended.
ROUNDS_PER_LOOK = 6
# Later looks share nearly all their trials with the one before, and add almost no risk.
MOST_LOOKS = 10


def level(looks: Floats) -> Floats:
    return ALPHA / looks**2


def corrected(p: Floats, looks: Floats) -> Floats:
    """A p value that can be held against 5% at any look."""
    return np.minimum(p * ALPHA / level(looks), 1)


def assumed(rounds: Floats) -> Floats:
    return np.clip(np.ceil(rounds / ROUNDS_PER_LOOK), 1, MOST_LOOKS)


def count(compared: pd.DataFrame, trials: pd.DataFrame, base: Codes) -> Floats:
    """For each row of `statistics.compare`, the looks so far."""
    # Stein's rule chooses the rounds without a look at the means.
    found = np.where(compared["test"] == STEIN, 1, assumed(compared["rounds"].to_numpy(float)))
    if "look" not in trials:
        return found
    row, rows = trials["row"].to_numpy(), len(compared)
    unknown = np.bincount(row, trials["look"] == "", rows) > 0
    stated = np.bincount(row[first_rows(group_codes(row, trials["look"]))], minlength=rows)
    return np.where(unknown | unknown[base], found, np.clip(np.maximum(stated, stated[base]), 1, MOST_LOOKS))
