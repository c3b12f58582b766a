"""Secondary metrics with zeros, such as counts of errors. They have no ratio, and are compared by their plain means."""

import numpy as np
import pandas as pd

from ...common.metric import HIGHER
from .statistics import Floats, moments, two_sided_p

COLUMNS = ["count_trials", "count_mean", "count_variance"]


def describe(values: pd.DataFrame, rows: int) -> dict[str, Floats]:
    return dict(zip(COLUMNS, moments(values["row"].to_numpy(), values["value"].to_numpy(), rows), strict=True))


def excess(rows: pd.DataFrame, baselines: pd.DataFrame, allowed_pct: Floats | float = 0) -> tuple[Floats, Floats]:
    """How much worse each row is than its baseline and the allowance, and Welch's two-sided p for that."""
    own, base = rows[COLUMNS].to_numpy(float).T, baselines[COLUMNS].to_numpy(float).T
    higher = (rows["better"] == HIGHER).to_numpy()
    (n, mean, variance), (other_n, other_mean, other_variance) = (
        np.where(higher, base, own),
        np.where(higher, own, base),
    )
    factor = 1 + allowed_pct / 100
    size, first, second = mean - factor * other_mean, variance / n, factor**2 * other_variance / other_n
    with np.errstate(divide="ignore", invalid="ignore"):
        df = (first + second) ** 2 / (first**2 / (n - 1) + second**2 / (other_n - 1))
        p = two_sided_p(size / np.sqrt(first + second), df)
    return size, np.where(first + second == 0, size == 0, p)
