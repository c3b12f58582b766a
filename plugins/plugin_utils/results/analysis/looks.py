"""Correct for repeated looks. A look is one analysis of the results, after which the user may add rounds.

Each look is another chance of a false result, so look number k tests at 5% / k².
The first look keeps its full 5%, and all looks together have only a slightly higher error rate.
"""

import numpy as np
import pandas as pd

from ..samples.frame import POOL_LOOK, Codes, find_first_rows, number_groups
from .statistics import ALPHA, STEIN, Floats

# Assumed if the samples do not say how often rounds were added.
ROUNDS_PER_LOOK = 6
# Later looks share nearly all their trials with the one before, and add almost no risk.
MOST_LOOKS = 10


def compute_level(looks: Floats) -> Floats:
    return ALPHA / looks**2


def correct_p(p: Floats, looks: Floats) -> Floats:
    """Scale p so that it can be compared with 5% at any look."""
    return np.minimum(p * ALPHA / compute_level(looks), 1)


def estimate_from_rounds(rounds: Floats) -> Floats:
    return np.clip(np.ceil(rounds / ROUNDS_PER_LOOK), 1, MOST_LOOKS)


def count(compared: pd.DataFrame, trials: pd.DataFrame, base: Codes) -> Floats:
    """Count the looks so far, for each row of `statistics.compare`."""
    # Stein's rule chooses the rounds without a look at the means.
    found = np.where(compared["test"] == STEIN, 1, estimate_from_rounds(compared["rounds"].to_numpy(float)))
    if "look" not in trials:
        return found
    row, rows = trials["row"].to_numpy(), len(compared)
    unknown = np.bincount(row, trials["look"] == "", rows) > 0
    stated = np.bincount(row[find_first_rows(number_groups(row, trials["look"]))], minlength=rows)
    return np.where(unknown | unknown[base], found, np.clip(np.maximum(stated, stated[base]), 1, MOST_LOOKS))


def count_by_pool(rows: pd.DataFrame, trials: pd.DataFrame) -> Floats:
    """Count the looks at each pool. Under `sidelab_rounds: auto`, a look may add hosts and no rounds."""
    found = np.ones(len(rows["pool_id"].unique()))
    np.maximum.at(found, rows["pool_id"].to_numpy(np.int64), rows["looks"].to_numpy(float))
    if "look" in trials:
        stated = trials["look"].cat.categories.astype(str).str.extract(rf"^{POOL_LOOK} (\d{{1,3}})$")[0].astype(float)
        numbers = stated.fillna(1).to_numpy()[trials["look"].cat.codes]
        np.maximum.at(found, rows["pool_id"].to_numpy(np.int64)[trials["row"]], numbers)
    return np.minimum(found, MOST_LOOKS)
