"""Values that are printed more coarsely than they vary. No number of trials averages their rounding away."""

import numpy as np

from ..samples.frame import Codes
from .statistics import Floats, moments

MOST_DECIMALS = 9


def bounds(row: Codes, value: Floats, table: Codes) -> Floats:
    """For each row, how far rounding may have moved the log of its value. It is 0 where the values vary enough.

    A table's resolution is the last digit that any of its values uses, and at most 1.
    """
    _, mean, variance = moments(row, value, len(table))
    spread, bound = np.sqrt(variance), np.zeros(len(table))
    unsettled = np.ones(len(table), bool)
    for decimals in range(MOST_DECIMALS + 1):
        half_step = 10.0**-decimals / 2
        coarse = unsettled & (spread < half_step)
        if not coarse.any():
            break
        scaled = value * 10.0**decimals
        has_more_digits = np.abs(scaled - np.rint(scaled)) > 1e-13 * scaled
        unsettled &= np.bincount(table[row], has_more_digits, len(table))[table] > 0
        found = coarse & ~unsettled & (mean > half_step)
        bound[found] = np.arctanh(half_step / mean[found])
    return bound
