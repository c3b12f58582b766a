"""What each mitigation costs in a pool, from the trials of a screening.

A screening's configs are mixes that nobody would run, and each host boots only a few. So its samples take no part in
the rest of the analysis, and no decision is made from them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from ...common import foldover, ladder
from ...common.errors import InputError
from ...common.text import some
from ..samples.machines import EMULATED
from . import layout, looks, membership, per_tick, statistics, suspects, verdicts
from .attribution import PART, REMAINDER, TOTAL
from .part_effects import Pairs, estimate_effects
from .summaries import ALL_WORKLOADS
from .suspects import Suspicion

# The samples column that marks a screening's trials. It lists all the parts.
COLUMN = "screened_parts"

# A pair of boots: its host, its round, and for each part whether it is on in the config that has the first part on.
_PairKey = tuple[str, float, tuple[bool, ...]]
# The log times of that config and of its mirror image.
_Times = dict[_PairKey, tuple[float, float]]


@dataclass(frozen=True)
class Cost:
    kind: str
    part: str
    cost_pct: float
    ci_low_pct: float
    ci_high_pct: float
    p_adjusted: float
    verdict: str


@dataclass(frozen=True)
class Breakdown:
    """The parts' costs for one workload, or for all. They and the remainder add up to the total."""

    workload: str
    metric: str
    hosts: int
    pairs: int
    costs: list[Cost]
    # How far a typical config lies from the sum of its parts. NaN unless that is clearly more than noise.
    interaction_pct: float


@dataclass(frozen=True)
class Screening:
    pool: str
    parts: list[str]
    hosts: list[str]
    emulated: bool
    trials: int
    breakdowns: list[Breakdown]
    # The workloads for which no host has both boots of a pair.
    unpaired: list[str]


def split(samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split the samples into ordinary rows and those of screenings."""
    if COLUMN not in samples:
        return samples, samples.iloc[:0]
    screened = samples[COLUMN] != ""
    return samples[~screened].reset_index(drop=True), samples[screened].reset_index(drop=True)


def analyse_screenings(samples: pd.DataFrame, negligible_pct: float) -> tuple[list[Screening], list[Suspicion]]:
    samples, _ = per_tick.split(samples)
    if samples.empty:
        return [], []
    arranged = layout.arrange(samples, None, {})
    rows = _label_rows(samples, arranged.rows)
    usable = rows["primary"] & ~rows.index.isin(list(arranged.unlike))
    trials = arranged.trials[["row", "round", "cost"]].fillna({"round": 0}).join(rows[usable], on="row", how="inner")
    by_design = dict(list(trials.groupby("design")))
    screenings = [
        _analyse_pool(own, by_design.get(design, trials.iloc[:0]), negligible_pct)
        for design, own in rows[rows["primary"]].groupby("design")
    ]
    return screenings, list(suspects.warn_of_noise(rows, arranged.trials))


def _label_rows(samples: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add each row's parts and pool, and the number of its `design`: the hosts that share one."""
    keys, labels = ["host", "kernel", "config"], [COLUMN, "parts_off", "likeness"]
    configs = samples.drop_duplicates(keys).reindex(columns=[*keys, *labels], fill_value="").astype(str)
    rows = rows.join(configs.set_index(keys), on=keys)
    # The hosts boot different configs, which must not put them into different pools.
    pools = membership.assign_pools(samples, rows.assign(config=rows[COLUMN], baseline="", cmdline=""))
    rows = rows.assign(pool=pools["pool"], design=rows.groupby([pools["pool_id"], COLUMN, "likeness"]).ngroup())
    designs = rows.drop_duplicates("design")
    shared = rows["pool"].isin(designs.loc[designs.duplicated("pool"), "pool"])
    first_host = rows.groupby("design")["host"].transform("first")
    return rows.assign(pool=rows["pool"].mask(shared, rows["pool"] + " (hosts like " + first_host + ")"))


def _analyse_pool(rows: pd.DataFrame, trials: pd.DataFrame, negligible_pct: float) -> Screening:
    parts = ladder.list_parts_off(rows[COLUMN].iloc[0])
    states = {label: _read_states(label, parts) for label in rows["parts_off"].unique()}
    sides: dict[tuple[str, str], dict[_PairKey, tuple[list[float], list[float]]]] = {
        subject: defaultdict(lambda: ([], [])) for subject in zip(rows["workload"], rows["metric"], strict=True)
    }
    boots: Counter[tuple[str, str, str]] = Counter()
    columns = ("workload", "metric", "host", "round", "parts_off", "cost")
    for workload, metric, host, number, label, cost in zip(*(trials[name].tolist() for name in columns), strict=True):
        on = states[label]
        sides[workload, metric][host, number, tuple(each == on[0] for each in on)][not on[0]].append(cost)
        boots[workload, host, label] += 1
    times = {
        subject: {key: (fmean(one), fmean(other)) for key, (one, other) in own.items() if one and other}
        for subject, own in sides.items()
    }
    controls = {*rows.loc[rows["control_workload"], "workload"]}
    overall = _average_workloads([own for (workload, _), own in times.items() if own and workload not in controls])
    most_boots = {(host, label): n for (_, host, label), n in reversed(boots.most_common())}
    return Screening(
        rows["pool"].iloc[0],
        parts,
        list(dict.fromkeys(trials["host"])),
        bool((rows["machine"] == EMULATED).any()),
        sum(most_boots.values()),
        [
            _break_down(*subject, parts, own, negligible_pct)
            for subject, own in ({(ALL_WORKLOADS, ""): overall} | times).items()
            if own
        ],
        [workload for (workload, _), own in times.items() if not own],
    )


def _read_states(parts_off: str, parts: list[str]) -> tuple[bool, ...]:
    """Tell for each part whether a config has it on."""
    if not 0 < len(parts) <= foldover.MOST_PARTS:
        raise InputError(
            f"the column {COLUMN} must list 1 to {foldover.MOST_PARTS} parts, with ; between them", code="bad-screening"
        )
    label = ladder.normalise_label(parts_off)
    off = parts if label == ladder.ALL else ladder.list_parts_off(label)
    if not parts_off or {*off} - {*parts}:
        raise InputError(
            f"a screening's config has parts_off '{parts_off[:200]}'. Give '{ladder.NONE}', or some of its {COLUMN}: "
            f"{some(parts, 12)}",
            code="bad-screening",
        )
    return tuple(part not in off for part in parts)


def _average_workloads(workloads: list[_Times]) -> _Times:
    """Return the mean log times of the pairs that have every workload. One workload needs no summary."""
    if len(workloads) < 2:
        return {}
    return {
        key: (fmean(own[key][0] for own in workloads), fmean(own[key][1] for own in workloads))
        for key in workloads[0]
        if all(key in own for own in workloads)
    }


def _break_down(workload: str, metric: str, parts: list[str], times: _Times, negligible_pct: float) -> Breakdown:
    hosts, _, states = zip(*times, strict=True)
    first, second = np.array(list(times.values())).T
    host = np.unique(hosts, return_inverse=True)[1]
    effects = estimate_effects(Pairs(np.where(states, 1.0, -1.0), first, second, host))
    half_width = statistics.compute_t_quantile(effects.df) * effects.error
    cost, low, high = 100 * effects.cost, 100 * (effects.cost - half_width), 100 * (effects.cost + half_width)
    # Each pass through the design may have been added after a look at the results.
    passes = np.array(min(math.ceil(len(times) / foldover.count_pairs(len(parts))), looks.MOST_LOOKS), float)
    p = looks.correct_p(statistics.compute_two_sided_p(effects.cost / effects.error, effects.df), passes)
    adjusted = statistics.adjust_holm(p)
    chosen = verdicts.choose_verdicts(cost, low, high, adjusted, negligible_pct)
    figures = (
        each.tolist() for each in (cost, low, high, adjusted, np.where(np.isnan(cost), verdicts.MISSING, chosen))
    )
    costs = [Cost(*name, *own) for name, *own in zip(_name_costs(parts), *figures, strict=True)]
    is_clear = effects.interaction_p < suspects.FALSE_ALARM and 100 * effects.interaction > negligible_pct / 2
    return Breakdown(
        workload,
        metric,
        len({*hosts}),
        len(times),
        # One or two parts always add up to the total.
        [each for each in costs if each.kind != REMAINDER or len(parts) > 2],
        100 * effects.interaction if is_clear else math.nan,
    )


def _name_costs(parts: list[str]) -> Iterator[tuple[str, str]]:
    yield from ((PART, part) for part in parts)
    yield from ((REMAINDER, ""), (TOTAL, ""))
