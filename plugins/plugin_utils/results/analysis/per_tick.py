"""Compare configs tick by tick, where the samples have Factorio's per-tick rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...common.errors import InputError, located
from ...common.metric import TICK_MINIMUM, TICK_SUM, Ticks
from ...common.text import count, some
from . import estimators
from .estimators import Curves
from .layout import normalise_name, refuse_config

# The workload of a comparison over all maps. No real workload has an empty name.
ALL_MAPS = ""


@dataclass(frozen=True)
class Comparison:
    host: str
    kernel: str
    workload: str
    config: str
    baseline: str
    runs: int
    baseline_runs: int
    ticks: int = 0
    minimum_pct: float | None = None
    sum_pct: float | None = None
    # The figure by sum, if the sums contradict the stated number of runs. It is not a valid overhead.
    sum_as_stated_pct: float | None = None
    notes: list[str] = field(default_factory=list)
    # For plots of one map.
    minimum: Curves | None = None
    mean: Curves | None = None


@dataclass
class _Side:
    """One config on one map."""

    trials: dict[str, Ticks] = field(default_factory=dict)
    # What each trial did, in the tool's words, and which ticks it has.
    works: set[str] = field(default_factory=set)
    ticks: set[tuple[float, ...]] = field(default_factory=set)


# A config's sides, by map.
Maps = dict[str, _Side]


def split(samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split the samples into ordinary rows and per-tick rows. The per-tick rows must not be averaged as repeats."""
    if not samples["metric"].cat.categories.isin([TICK_MINIMUM, TICK_SUM]).any():
        return samples, samples.iloc[:0]
    per_tick = samples["metric"].isin([TICK_MINIMUM, TICK_SUM])
    return samples[~per_tick].reset_index(drop=True), samples[per_tick]


def compare(per_tick: pd.DataFrame, rows: pd.DataFrame, baseline: str | None) -> list[Comparison]:
    """Compare each config with its baseline. The baselines come from `rows`, the report's ordinary tables."""
    if per_tick.empty:
        return []
    _require_whole_numbers(per_tick)
    named = {str(name).casefold(): str(name) for name in per_tick["config"].unique()}
    chosen = named.get(normalise_name(baseline)) if baseline else None
    if baseline and not chosen and rows.empty:
        raise refuse_config(baseline, named.values())
    baselines = dict(zip(zip(rows["host"], rows["kernel"], strict=True), rows["baseline"], strict=True))
    found: list[Comparison] = []
    for (host, kernel), machine_rows in per_tick.groupby(["host", "kernel"], observed=True, sort=False):
        configs = _read_configs(machine_rows)
        base = baselines.get((host, kernel)) or (chosen if chosen in configs else next(iter(configs)))
        for config in configs:
            if config != base and base in configs:
                blank = Comparison(str(host), str(kernel), ALL_MAPS, config, base, 0, 0)
                found += _compare_config(blank, configs[config], configs[base])
    return found


def _require_whole_numbers(per_tick: pd.DataFrame) -> None:
    for name, least in (("tick", 0), ("runs", 1)):
        if name not in per_tick or not (per_tick[name].between(least, 1e9) & (per_tick[name] % 1 == 0)).all():
            raise InputError(
                f"every row of '{TICK_MINIMUM}' and '{TICK_SUM}' needs a whole number in the column '{name}'",
                code="not-whole-number",
            )


def _read_configs(machine_rows: pd.DataFrame) -> dict[str, Maps]:
    configs: dict[str, Maps] = {}
    works = machine_rows.get("work_done", "")
    trials = machine_rows.assign(work=works).groupby(["config", "workload", "boot", "work"], observed=True, sort=False)
    for key, rows in trials:
        config, workload, boot, work = map(str, key)
        side = configs.setdefault(config, {}).setdefault(workload, _Side())
        with located(f"{workload} in '{config}' on {rows['host'].iloc[0]}"):
            numbers, side.trials[boot] = _read_trial(rows)
        side.ticks.add(numbers)
        side.works |= {work} - {""}
    return configs


def _read_trial(rows: pd.DataFrame) -> tuple[tuple[float, ...], Ticks]:
    # A file that was imported twice must not count as more runs.
    rows = rows.drop_duplicates(["metric", "tick", "value", "runs"]).sort_values("tick")
    least, total = (rows[rows["metric"] == name] for name in (TICK_MINIMUM, TICK_SUM))
    if not np.array_equal(least["tick"], total["tick"]) or not least["tick"].is_unique or rows["runs"].nunique() > 1:
        raise InputError(
            "a trial needs one minimum and one sum for each tick, all of the same number of runs",
            code="incomplete-ticks",
        )
    times = Ticks(int(rows["runs"].iloc[0]), least["value"].tolist(), total["value"].tolist())
    return tuple(least["tick"]), times


def _compare_config(blank: Comparison, own: Maps, base: Maps) -> Iterator[Comparison]:
    obstacles = {name: _find_obstacle(own[name], base[name]) for name in own if name in base}
    usable = [name for name, obstacle in obstacles.items() if not obstacle]
    own_usable, base_usable = ({name: maps[name] for name in usable} for maps in (own, base))
    # A wrong count on one map puts all maps in doubt, because it can be detected only if the runs hardly varied.
    doubts = [*_find_miscounts(blank.config, own_usable), *_find_miscounts(blank.baseline, base_usable)]
    compared = []
    for name, obstacle in obstacles.items():
        sides = list(own[name].trials.values()), list(base[name].trials.values())
        one = replace(
            blank, workload=name, runs=estimators.count_runs(sides[0]), baseline_runs=estimators.count_runs(sides[1])
        )
        if obstacle:
            yield replace(one, notes=[f"not compared: {obstacle}"])
        else:
            compared.append(_compare_map(one, *sides))
    if len(compared) > 1:
        compared.append(_combine_maps(blank, compared))
    if doubts:
        recounted = zip(_recount_runs(own_usable), _recount_runs(base_usable), strict=True)
        figure = estimators.compute_overhead_pct([estimators.estimate_by_sum(*sides) for sides in recounted])
        note = (
            f"no figure by sum, because {some(doubts)}. The counts as stated would give "
            f"{compared[-1].sum_pct:.2f}%, and the most runs that the sums allow {figure:.2f}%"
        )
        compared = [
            replace(each, sum_pct=None, sum_as_stated_pct=each.sum_pct, mean=None, notes=[*each.notes, note])
            for each in compared
        ]
    yield from compared


def _find_obstacle(own: _Side, base: _Side) -> str:
    if len(works := own.works | base.works) > 1:
        return f"the runs did different work ({'; '.join(sorted(works)[:3])})"
    if len(own.ticks | base.ticks) > 1:
        return "the runs have different ticks"
    times = np.array([(trial.minimum, trial.total) for side in (own, base) for trial in side.trials.values()])
    return "" if (np.isfinite(times) & (times > 0)).all() else "a tick has no time, or an impossible one"


def _compare_map(one: Comparison, own: list[Ticks], base: list[Ticks]) -> Comparison:
    minimum, mean = estimators.estimate_by_minimum(own, base), estimators.estimate_by_sum(own, base)
    notes = []
    if minimum is None:
        notes.append("no figure by minimum, which more runs would lower; the sums are compared per run")
    elif one.runs != one.baseline_runs:
        used = count(estimators.count_equal_runs(own, base), "run")
        notes.append(f"the minimum is of each side's first {used}; the sums are compared per run")
    return replace(
        one,
        ticks=len(mean.own),
        minimum_pct=estimators.compute_overhead_pct([minimum]) if minimum else None,
        sum_pct=estimators.compute_overhead_pct([mean]),
        notes=notes,
        minimum=minimum,
        mean=mean,
    )


def _combine_maps(blank: Comparison, maps: list[Comparison]) -> Comparison:
    minimums = [each.minimum for each in maps if each.minimum]
    return replace(
        blank,
        runs=sum(each.runs for each in maps),
        baseline_runs=sum(each.baseline_runs for each in maps),
        ticks=sum(each.ticks for each in maps),
        minimum_pct=estimators.compute_overhead_pct(minimums) if len(minimums) == len(maps) else None,
        sum_pct=estimators.compute_overhead_pct([each.mean for each in maps if each.mean]),
    )


def _find_miscounts(config: str, maps: Maps) -> Iterator[str]:
    trials = [trial for side in maps.values() for trial in side.trials.values()]
    if short := [trial for trial in trials if estimators.count_impossible_sums(trial)]:
        worst = min(short, key=estimators.count_possible_runs)
        yield (
            f"{count(sum(map(estimators.count_impossible_sums, short)), 'sum')} of '{config}' cannot come from "
            f"{count(worst.runs, 'run')} (there is room for {estimators.count_possible_runs(worst):,})"
        )


def _recount_runs(maps: Maps) -> list[list[Ticks]]:
    """Return each map's trials, minus the runs that any map of the same trial shows to be missing."""
    missing: dict[str, int] = {}
    for side in maps.values():
        for boot, trial in side.trials.items():
            missing[boot] = max(missing.get(boot, 0), trial.runs - estimators.count_possible_runs(trial))
    return [
        [replace(trial, runs=max(1, trial.runs - missing[boot])) for boot, trial in side.trials.items()]
        for side in maps.values()
    ]
