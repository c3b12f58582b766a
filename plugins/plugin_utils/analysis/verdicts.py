"""From differences of logs to overheads, intervals, verdicts and their reasons."""

import numpy as np
import pandas as pd

from ..model.metric import HIGHER
from . import stand_ins, statistics
from .layout import Layout
from .statistics import ALPHA, MAX_ROUNDS_SUGGESTED, Floats

BASELINE, NEGLIGIBLE, SLOWER, FASTER, INCONCLUSIVE, MISSING = VERDICTS = (
    "baseline",
    "negligible",
    "slower",
    "faster",
    "inconclusive",
    "missing",
)
UNSTEADY = "the later rounds were far noisier than the first, so the interval is from all of them"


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
    sign = np.where(rows["better"] == HIGHER, -1.0, 1.0)
    # Twelve digits undo the round trip through the logarithm: 89 comes back as 89.
    value = np.exp(sign * rows["mean_cost"].to_numpy())
    rows["value"] = np.where(spoilt, np.nan, [float(f"{each:.12g}") for each in value])
    rows["change_pct"] = percent(sign * rows["difference"].to_numpy())
    rows = with_verdicts(rows, negligible_pct)
    rows["verdict"] = rows["verdict"].where(rows["trials"] > 0, MISSING)
    # More rounds would not be spent on telling a state from itself.
    twin = rows["twin"].to_numpy()
    rows["own_twin"] = (twin == twin[base]) & ~rows["is_baseline"]
    notes = _notes(rows, negligible_pct)
    rows["rounds_needed"] = rows["rounds_needed"].mask(rows["own_twin"])
    for row, works in layout.unlike.items():
        notes[row] = f"no overhead: the trials did different work ({'; '.join(works[:3])})"
    rows["note"] = notes
    return rows


def with_verdicts(rows: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    """Add the interval and verdict to rows that have a difference, error, df, spread, rounds and table."""
    difference, error, df = (rows[name].to_numpy(float) for name in ("difference", "error", "df"))
    half_width = statistics.t_quantile(df) * error
    low, high = percent(difference - half_width), percent(difference + half_width)
    p = statistics.two_sided_p(difference / error, df)
    adjusted = statistics.holm(p, rows["table"].to_numpy())
    verdict = np.select(
        [
            rows["is_baseline"].to_numpy(bool),
            (low >= -negligible_pct) & (high <= negligible_pct),
            (adjusted < ALPHA) & (difference > 0),
            adjusted < ALPHA,
        ],
        [BASELINE, NEGLIGIBLE, SLOWER, FASTER],
        INCONCLUSIVE,
    )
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


def _notes(rows: pd.DataFrame, negligible_pct: float) -> list[str]:
    base = rows["base"].to_numpy()
    no_baseline = (rows["bad_value"].notna() | (rows["trials"] == 0)).to_numpy()[base]
    excludes_zero = (rows["ci_low_pct"] > 0) | (rows["ci_high_pct"] < 0)
    facts = zip(
        rows["verdict"],
        rows["bad_value"],
        no_baseline,
        rows["rounds"],
        rows["rounds_needed"],
        excludes_zero,
        strict=True,
    )
    notes = [
        "; ".join(filter(None, [_sameness(same, baseline), _reason(negligible_pct, *fact), _left_out(unpaired)]))
        for fact, same, baseline, unpaired in zip(
            facts, rows["same_state_as"], rows["baseline"], rows["unpaired"], strict=True
        )
    ]
    for row in rows.index[(rows["twin"] != rows.index) | rows["own_twin"]]:
        notes[row] = _spared(rows, row, notes[row])
    for row in rows.index[rows["unsteady"]]:
        notes[row] = "; ".join(filter(None, [notes[row], UNSTEADY]))
    return notes


def _spared(rows: pd.DataFrame, row: int, note: str) -> str:
    twin = rows["config"].iloc[rows["twin"].iloc[row]]
    if rows["own_twin"].iloc[row]:
        return "same state as the baseline, so one of them was not booted again: this is the noise floor"
    rest = [part for part in note.split("; ") if part and not part.startswith("same state as")]
    return "; ".join([f"same state as '{twin}', whose later trials stand in for it", *rest])


def _reason(
    margin: float, verdict: str, bad: float, no_baseline: bool, rounds: int, needed: float, excludes_zero: bool
) -> str:
    if bad == bad:
        return f"no overhead: it has {f'the value {bad:g}' if np.isfinite(bad) else 'a value that is not finite'}"
    if verdict == MISSING:
        return "no usable trial"
    if verdict != INCONCLUSIVE:
        return ""
    if no_baseline:
        return "no overhead: the baseline has no usable value"
    if needed != needed:
        return "one trial gives no interval" if rounds < 2 else "no interval: the values are too coarse to vary"
    chance = "could be chance among so many comparisons; " if excludes_zero else ""
    amount = f"over {needed:,.0f}" if needed >= MAX_ROUNDS_SUGGESTED else f"about {needed:,.0f}"
    return f"{chance}{amount} rounds would settle it to ±{margin:g}%"


def _sameness(same: str, baseline: str) -> str:
    if not same:
        return ""
    return "same state as the baseline: this is the noise floor" if same == baseline else f"same state as '{same}'"


def _left_out(unpaired: int) -> str:
    return f"{unpaired} round{'s' * (unpaired > 1)} without a partner left out" if unpaired else ""
