"""From differences of logs to overheads, intervals and verdicts."""

import numpy as np
import pandas as pd

from . import stand_ins, statistics
from .layout import Layout, cost_sign
from .statistics import ALPHA, Floats

BASELINE, MISSING = "baseline", "missing"
NEGLIGIBLE, SLOWER, FASTER, INCONCLUSIVE = "negligible", "slower", "faster", "inconclusive"


def percent(log_ratio: Floats) -> Floats:
    # Beyond this the float would overflow, and no interval means anything.
    return np.asarray(100 * np.expm1(np.minimum(log_ratio, 600)) + 0.0, float)


def of_rows(layout: Layout, negligible_pct: float) -> pd.DataFrame:
    base = layout.rows["base"].to_numpy()
    compared = statistics.compare(stand_ins.filled(layout.rows, layout.trials), base)
    rows = pd.concat([layout.rows, compared], axis=1)
    rows["twin"] = stand_ins.twins(layout.rows, layout.trials)
    spoilt = rows["bad_value"].notna().to_numpy()
    incomparable = spoilt | spoilt[base]
    incomparable[list(layout.unlike)] = True
    rows.loc[incomparable, ["difference", "error", "df"]] = np.nan
    rows.loc[incomparable, "test"] = ""
    sign = cost_sign(rows)
    # Twelve digits undo the round trip through the logarithm: 89 comes back as 89.
    value = np.exp(sign * rows["mean_cost"].to_numpy())
    rows["value"] = np.where(spoilt, np.nan, [float(f"{each:.12g}") for each in value])
    rows["change_pct"] = percent(sign * rows["difference"].to_numpy())
    rows = with_verdicts(rows, negligible_pct)
    rows["verdict"] = rows["verdict"].where(rows["trials"] > 0, MISSING)
    twin = rows["twin"].to_numpy()
    rows["own_twin"] = (twin == twin[base]) & ~rows["is_baseline"]
    # More rounds would not be spent on telling a state from itself.
    rows["rounds_needed"] = rows["rounds_needed"].mask(rows["own_twin"])
    return rows


def of_tests(size: Floats, low_pct: Floats, high_pct: Floats, p_adjusted: Floats, negligible_pct: float) -> np.ndarray:
    """The verdict on each difference, from its interval and its corrected p."""
    significant = p_adjusted < ALPHA
    return np.select(
        [(low_pct >= -negligible_pct) & (high_pct <= negligible_pct), significant & (size > 0), significant],
        [NEGLIGIBLE, SLOWER, FASTER],
        INCONCLUSIVE,
    )


def with_verdicts(rows: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    """Add the interval and verdict to rows that have a difference, error, df, spread, rounds and table."""
    difference, error, df = (rows[name].to_numpy(float) for name in ("difference", "error", "df"))
    half_width = statistics.t_quantile(df) * error
    low, high = percent(difference - half_width), percent(difference + half_width)
    p = statistics.two_sided_p(difference / error, df)
    adjusted = statistics.holm(p, rows["table"].to_numpy())
    tested = of_tests(difference, low, high, adjusted, negligible_pct)
    verdict = np.where(rows["is_baseline"].to_numpy(bool), BASELINE, tested)
    margin = np.log1p(negligible_pct / 100)
    # An interval that is narrow enough already must shrink until it clears zero or fits the margin.
    settling = np.minimum(margin, np.maximum(np.abs(difference), margin - np.abs(difference)))
    needed = statistics.rounds_for(np.where(half_width > margin, margin, settling), rows["spread"].to_numpy(float))
    needed = np.maximum(needed, rows["rounds"].to_numpy() + 1)
    return rows.assign(
        overhead_pct=percent(difference),
        ci_low_pct=low,
        ci_high_pct=high,
        p=p,
        p_adjusted=adjusted,
        verdict=verdict,
        rounds_needed=np.where((verdict == INCONCLUSIVE) & ~np.isnan(p), needed, np.nan),
    )
