"""Turn differences of logarithms into overheads, intervals and verdicts."""

import numpy as np
import pandas as pd

from . import looks, resolution, reused_trials, settling, statistics
from .layout import Layout, find_cost_signs
from .statistics import ALPHA, Floats

BASELINE, MISSING = "baseline", "missing"
NEGLIGIBLE, SLOWER, FASTER, INCONCLUSIVE = "negligible", "slower", "faster", "inconclusive"


def to_percent(log_ratio: Floats) -> Floats:
    # Beyond this the float would overflow, and no interval means anything.
    return np.asarray(100 * np.expm1(np.minimum(log_ratio, 600)) + 0.0, float)


def judge_rows(layout: Layout, negligible_pct: float) -> pd.DataFrame:
    base, trials = layout.rows["base"].to_numpy(), reused_trials.add_reused_trials(layout.rows, layout.trials)
    rounding = statistics.Rounding(layout.rows["half_step"].to_numpy(), layout.rows["rounding"].to_numpy())
    compared = statistics.compare(trials, base, rounding)
    rows = pd.concat([layout.rows, compared], axis=1).assign(**statistics.describe_counts(layout.values, len(base)))
    resolution.widen(rows)
    rows["source_row"] = reused_trials.find_source_rows(layout.rows, layout.trials)
    has_bad_value, has_zero = rows["bad_value"].notna().to_numpy(), rows["has_zero"].to_numpy()
    incomparable = has_bad_value | has_bad_value[base]
    incomparable[list(layout.unlike)] = True
    rows.loc[incomparable, ["difference", "error", "df"]] = np.nan
    rows.loc[incomparable, "test"] = ""
    rows["trials"] = np.where(has_zero, rows["count_trials"], rows["trials"]).astype(int)
    measured = rows["trials"].to_numpy() > 0
    # A zero on either side leaves no ratio, so such a row is `counted`: it is compared by its plain mean.
    rows["counted"] = (has_zero | has_zero[base]) & ~incomparable & measured & measured[base]
    rows["rounds"] = rows["rounds"].mask(rows["counted"], np.minimum(rows["trials"], rows["trials"].to_numpy()[base]))
    rows["looks"] = looks.count(rows, trials, base)
    sign = find_cost_signs(rows)
    value = np.where(
        has_zero | rows["counted"] & ~rows["is_baseline"], rows["count_mean"], np.exp(sign * rows["mean_cost"])
    )
    # Twelve digits undo the round trip through the logarithm: 89 comes back as 89.
    rows["value"] = np.where(has_bad_value, np.nan, [float(f"{each:.12g}") for each in value])
    # It did no work in any trial, although its baseline did.
    rows["collapsed"] = (sign < 0) & (rows["bad_value"] == 0) & ~measured & (rows["value"].to_numpy()[base] > 0)
    rows["change_pct"] = to_percent(sign * rows["difference"].to_numpy())
    rows = add_verdicts(rows, negligible_pct)
    judge_counts(rows)
    rows["verdict"] = rows["verdict"].where(measured, MISSING)
    source_row = rows["source_row"].to_numpy()
    rows["shares_baseline_trials"] = (source_row == source_row[base]) & ~rows["is_baseline"]
    # More rounds do not help if a config is equivalent to the baseline, or if the values have too few digits.
    rows["rounds_needed"] = rows["rounds_needed"].mask(
        rows["shares_baseline_trials"] | (rows["test"] == statistics.ROUNDED)
    )
    return rows


def judge_counts(rows: pd.DataFrame) -> None:
    """Set the verdicts of the rows that have zeros, and are therefore compared by their plain means."""
    own = rows[rows["counted"] & ~rows["is_baseline"]]
    if own.empty:
        return
    size, p = statistics.compare_counts(own, rows.loc[own["base"]])
    p = looks.correct_p(p, own["looks"].to_numpy(float))
    adjusted = statistics.adjust_holm(p, own["table"].to_numpy())
    none_at_all = (own["count_mean"] == 0) & (size == 0)
    clear = adjusted < ALPHA
    rows.loc[own.index, "verdict"] = np.select(
        [none_at_all, clear & (size > 0), clear], [NEGLIGIBLE, SLOWER, FASTER], INCONCLUSIVE
    )
    rows.loc[own.index, "p"], rows.loc[own.index, "p_adjusted"] = p, adjusted


def choose_verdicts(
    size: Floats, low_pct: Floats, high_pct: Floats, p_adjusted: Floats, negligible_pct: float
) -> np.ndarray:
    """Choose the verdict for each difference, from its interval and its corrected p."""
    significant = p_adjusted < ALPHA
    return np.select(
        [(low_pct >= -negligible_pct) & (high_pct <= negligible_pct), significant & (size > 0), significant],
        [NEGLIGIBLE, SLOWER, FASTER],
        INCONCLUSIVE,
    )


def add_verdicts(rows: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    """Add the interval and verdict to rows that have a difference, error, df, spread, rounds, looks and table."""
    difference, error, df = (rows[name].to_numpy(float) for name in ("difference", "error", "df"))
    half_width = statistics.compute_t_quantile(df) * error
    low, high = to_percent(difference - half_width), to_percent(difference + half_width)
    p = looks.correct_p(statistics.compute_two_sided_p(difference / error, df), rows["looks"].to_numpy(float))
    adjusted = statistics.adjust_holm(p, rows["table"].to_numpy())
    tested = choose_verdicts(difference, low, high, adjusted, negligible_pct)
    verdict = np.where(rows["is_baseline"].to_numpy(bool), BASELINE, tested)
    margin = np.log1p(negligible_pct / 100)
    size, spread = np.abs(difference), rows["spread"].to_numpy(float)
    needed = settling.count_rounds_to_fit(np.full(len(rows), margin), spread, df)
    # An interval that is narrow enough already must shrink until it clears zero or fits the margin.
    either = np.minimum(
        settling.count_rounds_to_decide(size, spread),
        settling.count_rounds_to_fit(np.maximum(margin - size, 0), spread, df),
    )
    needed = np.where(half_width > margin, needed, np.maximum(needed, either))
    needed = np.maximum(needed, rows["rounds"].to_numpy() + 1)
    return rows.assign(
        overhead_pct=to_percent(difference),
        ci_low_pct=low,
        ci_high_pct=high,
        p=p,
        p_adjusted=adjusted,
        verdict=verdict,
        rounds_needed=np.where((verdict == INCONCLUSIVE) & ~np.isnan(p), needed, np.nan),
    )
