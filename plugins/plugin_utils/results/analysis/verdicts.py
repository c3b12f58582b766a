"""From differences of logs to overheads, intervals and verdicts."""

import numpy as np
import pandas as pd

from . import counts, looks, reused_trials, settling, statistics
from .layout import Layout, cost_sign
from .statistics import ALPHA, Floats

BASELINE, MISSING = "baseline", "missing"
NEGLIGIBLE, SLOWER, FASTER, INCONCLUSIVE = "negligible", "slower", "faster", "inconclusive"


def percent(log_ratio: Floats) -> Floats:
    # Beyond this the float would overflow, and no interval means anything.
    return np.asarray(100 * np.expm1(np.minimum(log_ratio, 600)) + 0.0, float)


def of_rows(layout: Layout, negligible_pct: float) -> pd.DataFrame:
    base, trials = layout.rows["base"].to_numpy(), reused_trials.filled(layout.rows, layout.trials)
    compared = statistics.compare(trials, base, layout.rows["rounding"].to_numpy())
    rows = pd.concat([layout.rows, compared], axis=1).assign(**counts.describe(layout.values, len(base)))
    rows["twin"] = reused_trials.twins(layout.rows, layout.trials)
    spoilt, has_zero = rows["bad_value"].notna().to_numpy(), rows["has_zero"].to_numpy()
    incomparable = spoilt | spoilt[base]
    incomparable[list(layout.unlike)] = True
    rows.loc[incomparable, ["difference", "error", "df"]] = np.nan
    rows.loc[incomparable, "test"] = ""
    rows["trials"] = np.where(has_zero, rows["count_trials"], rows["trials"]).astype(int)
    measured = rows["trials"].to_numpy() > 0
    rows["counted"] = (has_zero | has_zero[base]) & ~incomparable & measured & measured[base]
    rows["rounds"] = rows["rounds"].mask(rows["counted"], np.minimum(rows["trials"], rows["trials"].to_numpy()[base]))
    rows["looks"] = looks.count(rows, trials, base)
    sign = cost_sign(rows)
    value = np.where(
        has_zero | rows["counted"] & ~rows["is_baseline"], rows["count_mean"], np.exp(sign * rows["mean_cost"])
    )
    # Twelve digits undo the round trip through the logarithm: 89 comes back as 89.
    rows["value"] = np.where(spoilt, np.nan, [float(f"{each:.12g}") for each in value])
    rows["change_pct"] = percent(sign * rows["difference"].to_numpy())
    rows = with_verdicts(rows, negligible_pct)
    _judge_counts(rows)
    rows["verdict"] = rows["verdict"].where(measured, MISSING)
    twin = rows["twin"].to_numpy()
    rows["own_twin"] = (twin == twin[base]) & ~rows["is_baseline"]
    # More rounds would not tell a state from itself, nor add a digit to a value.
    rows["rounds_needed"] = rows["rounds_needed"].mask(rows["own_twin"] | (rows["test"] == statistics.ROUNDED))
    return rows


def _judge_counts(rows: pd.DataFrame) -> None:
    own = rows[rows["counted"] & ~rows["is_baseline"]]
    if own.empty:
        return
    size, p = counts.excess(own, rows.loc[own["base"]])
    p = looks.corrected(p, own["looks"].to_numpy(float))
    adjusted = statistics.holm(p, own["table"].to_numpy())
    none_at_all = (own["count_mean"] == 0) & (size == 0)
    clear = adjusted < ALPHA
    rows.loc[own.index, "verdict"] = np.select(
        [none_at_all, clear & (size > 0), clear], [NEGLIGIBLE, SLOWER, FASTER], INCONCLUSIVE
    )
    rows.loc[own.index, "p"], rows.loc[own.index, "p_adjusted"] = p, adjusted


def of_tests(size: Floats, low_pct: Floats, high_pct: Floats, p_adjusted: Floats, negligible_pct: float) -> np.ndarray:
    """The verdict on each difference, from its interval and its corrected p."""
    significant = p_adjusted < ALPHA
    return np.select(
        [(low_pct >= -negligible_pct) & (high_pct <= negligible_pct), significant & (size > 0), significant],
        [NEGLIGIBLE, SLOWER, FASTER],
        INCONCLUSIVE,
    )


def with_verdicts(rows: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    """Add the interval and verdict to rows that have a difference, error, df, spread, rounds, looks and table."""
    difference, error, df = (rows[name].to_numpy(float) for name in ("difference", "error", "df"))
    half_width = statistics.t_quantile(df) * error
    low, high = percent(difference - half_width), percent(difference + half_width)
    p = looks.corrected(statistics.two_sided_p(difference / error, df), rows["looks"].to_numpy(float))
    adjusted = statistics.holm(p, rows["table"].to_numpy())
    tested = of_tests(difference, low, high, adjusted, negligible_pct)
    verdict = np.where(rows["is_baseline"].to_numpy(bool), BASELINE, tested)
    margin = np.log1p(negligible_pct / 100)
    size, spread = np.abs(difference), rows["spread"].to_numpy(float)
    needed = settling.rounds_to_fit(np.full(len(rows), margin), spread, df)
    # An interval that is narrow enough already must shrink until it clears zero or fits the margin.
    either = np.minimum(
        settling.rounds_to_decide(size, spread), settling.rounds_to_fit(np.maximum(margin - size, 0), spread, df)
    )
    needed = np.where(half_width > margin, needed, np.maximum(needed, either))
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
