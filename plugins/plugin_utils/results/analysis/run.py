"""The whole analysis of a samples table."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from . import (
    attribution,
    layout,
    load_curves,
    membership,
    notes,
    per_tick,
    pools,
    precision,
    reused_trials,
    screening,
    standouts,
    statistics,
    summaries,
    suspects,
    verdicts,
)
from .load_curves import CurveSet
from .per_tick import Comparison
from .pools import Pools
from .screening import Screening
from .summaries import ALL_WORKLOADS
from .suspects import Suspicion

NEGLIGIBLE_PCT = 1.0


@dataclass(frozen=True)
class Analysis:
    rows: pd.DataFrame
    trials: pd.DataFrame
    # By row, the kinds of work that its trials did, where the tool says.
    works: dict[int, list[str]]
    summaries: pd.DataFrame
    pools: Pools
    # The data for the fleet's graphs: each config against its baseline, per primary metric and over all workloads.
    overview: pd.DataFrame
    standouts: pd.DataFrame
    suspicions: list[Suspicion]
    negligible_pct: float
    per_tick: list[Comparison]
    load_curves: list[CurveSet]
    attribution: pd.DataFrame
    # The hosts whose rounds were chosen by `sidelab_precision`.
    precision: pd.DataFrame
    # Their trials are in none of the above.
    screenings: list[Screening]


def analyse(
    samples: pd.DataFrame,
    baseline: str | None = None,
    negligible_pct: float = NEGLIGIBLE_PCT,
    planned_baselines: Mapping[str, str] | None = None,
) -> Analysis:
    samples, steps = load_curves.split(samples)
    samples, screened = screening.split(samples)
    screenings, noisy = screening.analyse_screenings(screened, negligible_pct)
    samples, ticks = per_tick.split(samples)
    arranged = layout.arrange(samples, baseline, planned_baselines or {})
    rows = verdicts.judge_rows(arranged, negligible_pct)
    rows = pd.concat([rows, membership.assign_pools(samples, rows)], axis=1)
    rows["note"] = notes.write_notes(rows, arranged.unlike, negligible_pct)
    summary = summaries.summarise_workloads(
        rows, reused_trials.add_reused_trials(rows, arranged.trials), negligible_pct
    )
    # Findings are picked from the whole report, so they are corrected over the whole report.
    rows["p_report"] = statistics.adjust_holm(rows["p"].to_numpy())
    summary["p_report"] = statistics.adjust_holm(summary["p"].to_numpy())

    parts = [rows[rows["primary"]]]
    if (summary["workloads"] > 1).any():
        parts.insert(0, summary.assign(workload=ALL_WORKLOADS))
    overview = pd.concat(parts, join="inner", ignore_index=True)
    overview = overview[~overview["is_baseline"]]
    return Analysis(
        rows,
        arranged.trials,
        arranged.works,
        summary,
        pools.estimate_pools(rows, summary, arranged, negligible_pct),
        overview,
        standouts.find(overview, negligible_pct),
        [*suspects.find(rows, arranged.trials, negligible_pct), *noisy],
        negligible_pct,
        per_tick.compare(ticks, rows, baseline),
        load_curves.collect(steps, rows),
        attribution.attribute_costs(rows, arranged.trials, negligible_pct),
        precision.assess_hosts(rows, arranged.trials),
        screenings,
    )
