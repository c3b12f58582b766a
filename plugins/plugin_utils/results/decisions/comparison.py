"""What changed between two runs, in cost and in state."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.text import some
from ...workloads.workload import Workload
from ..analysis import statistics, verdicts
from ..analysis.run import Analysis
from ..evidence.dataset import HostRecord
from ..samples import parameters
from . import state_changes
from .state_changes import StateChange
from .study import Study

# The least standard deviation between days that a host is assumed to have.
DAY_TO_DAY_PCT = 2
HAS_ZERO = "no percentage, because a value is zero"
_KEYS = ["host", "kernel", "config", "workload", "metric"]
_TRIAL = ["host", "config", "boot", "value"]
_SHIFT = ["overhead_pct", "ci_low_pct", "ci_high_pct", "verdict"]
# Readers pick changes from the whole comparison, so all of it is one family of tests.
_ONE_FAMILY = {"table": 0, "is_baseline": False, "looks": 1}
_POOL_KEYS = ["pool", "config", "baseline", "workload", "metric"]
ROW_FIELDS = [
    *(*_KEYS, "unit", "primary", "old_value", "new_value", *_SHIFT, "p_adjusted"),
    *("baseline", "old_overhead_pct", "new_overhead_pct", *(f"shift_{name}" for name in _SHIFT), "note"),
]


@dataclass(frozen=True)
class Comparison:
    old: str
    new: str
    # `overhead_pct` is the new run's extra time against the old run. `shift_*` is the change in a config's overhead.
    rows: pd.DataFrame
    # The change in each config's overhead, for the pools with several hosts. Their hosts may differ between the runs.
    pools: pd.DataFrame
    states: list[StateChange]
    # Whether any host has its vulnerability status in both runs.
    states_known: bool
    notes: list[str]
    # When the first and the last trial ended, in the old run and in the new. A samples CSV does not say.
    measured: list[tuple[datetime, datetime] | None]
    same_trials: bool


def compare(old: Study, new: Study) -> Comparison:
    parameters.require_alike(old.dataset.samples, new.dataset.samples)
    old = old.against(new.baselines)
    before, after = (each.analysis.rows.reset_index(names="row") for each in (old, new))
    pools = _compare_pools(old, new)
    old_names = _pair_hosts(old, new, must_share=pools.empty)
    notes = []
    for host, old_name in old_names.items():
        if host != old_name:
            before = before.assign(host=host)
            notes.append(f"The hosts have different names: {host} is compared with {old_name}.")
    records = {
        host: (earlier, record)
        for host, record in new.dataset.hosts.items()
        if host in old_names
        and (earlier := old.dataset.hosts.get(old_names[host]))
        and earlier.survey
        and record.survey
    }
    # People often compare an old kernel with a new one. So match rows by kernel only if a run has several.
    kernels = pd.concat([rows.groupby("host")["kernel"].nunique() for rows in (before, after)])
    before, after = (
        rows.assign(kernel=rows["kernel"].where(rows["host"].isin(kernels.index[kernels > 1]), ""))
        for rows in (before, after)
    )
    matched = after.merge(before, on=_KEYS, suffixes=("", "_old"))
    return Comparison(
        old.dataset.title,
        new.dataset.title,
        _compare_costs(
            matched.assign(note=_explain_incomparable(matched, records, old.analysis, new.analysis)), old, new
        ),
        pools,
        [change for host, pair in records.items() for change in state_changes.find_changes(host, *pair)],
        bool(records),
        [*notes, *_note_unmatched(before, after, "old"), *_note_unmatched(after, before, "new")],
        [each.dataset.measured_between() for each in (old, new)],
        old.dataset.samples[_TRIAL].equals(new.dataset.samples[_TRIAL]),
    )


def _pair_hosts(old: Study, new: Study, must_share: bool) -> dict[str, str]:
    """Map each new host to its name in the old run. If both runs have one host, the names may differ."""
    then, now = (
        list(dict.fromkeys([*each.analysis.rows["host"].unique(), *each.dataset.hosts])) for each in (old, new)
    )
    if (common := {*then} & {*now}) or not must_share:
        return {host: host for host in common}
    if len(then) == len(now) == 1:
        return {now[0]: then[0]}
    raise InputError(
        f"the two have no host and no pool in common: one has {some(then)}, the other {some(now)}",
        code="no-common-host",
    )


def _explain_incomparable(
    matched: pd.DataFrame, records: Mapping[str, tuple[HostRecord, HostRecord]], old: Analysis, new: Analysis
) -> np.ndarray:
    redefined = set()
    for host, pair in records.items():
        then, now = ({w.name: w for w in record.workloads} for record in pair)
        redefined |= {
            (host, name) for name in now if name in then and identify_work(then[name]) != identify_work(now[name])
        }
    works = [{*old.works.get(was, []), *new.works.get(row, [])} for was, row in matched[["row_old", "row"]].to_numpy()]
    reasons: dict[str, Any] = {
        "the units differ": (matched["unit"] != matched["unit_old"]) | (matched["better"] != matched["better_old"]),
        "the workload was defined differently": pd.MultiIndex.from_frame(matched[["host", "workload"]]).isin(redefined),
        "the trials did different work": np.array([len(kinds) > 1 for kinds in works], bool),
        "one of the runs has no usable value": matched["value"].isna() | matched["value_old"].isna(),
        HAS_ZERO: matched["has_zero"] | matched["has_zero_old"],
    }
    return np.select(list(reasons.values()), [*map(np.array, reasons)], "")


def identify_work(workload: Workload) -> tuple[object, ...]:
    """Return what defines a workload's work. The number of repeats and the timeout do not."""
    job = workload.job
    return job.steps, job.env, job.pin, job.background, job.load_from, job.checksums, workload.files_digest


def _compare_costs(matched: pd.DataFrame, old: Study, new: Study) -> pd.DataFrame:
    size, margin = len(matched), new.analysis.negligible_pct
    sides = []
    for study, column, offset in ((new, "row", 0), (old, "row_old", size)):
        place = pd.Series(np.arange(size) + offset, matched[column])
        trials = study.analysis.trials
        # Round 1 of one day has nothing in common with round 1 of another.
        sides.append(trials.assign(row=trials["row"].map(place), round=np.nan).dropna(subset="row"))
    both = statistics.compare(pd.concat(sides).astype({"row": np.int64}), np.tile(np.arange(size) + size, 2))
    direct = _add_daily_noise(both.iloc[:size], matched).assign(**_ONE_FAMILY)
    direct.loc[matched["note"] != "", ["difference", "error", "df"]] = np.nan
    direct = verdicts.add_verdicts(direct, margin)

    shifts = (matched["baseline"] == matched["baseline_old"]) & ~matched["is_baseline"] & (matched["note"] == "")
    shift = _judge_shifts(matched[shifts], margin).reindex(matched.index)
    return matched.assign(
        old_value=matched["value_old"],
        new_value=matched["value"],
        old_overhead_pct=matched["overhead_pct_old"].where(shifts),
        new_overhead_pct=matched["overhead_pct"].where(shifts),
        **{name: direct[name] for name in (*_SHIFT, "p_adjusted")},
        **{f"shift_{name}": shift[name] for name in _SHIFT},
    )[ROW_FIELDS]


def _judge_shifts(matched: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    own, other = matched["error"] ** 2, matched["error_old"] ** 2
    shift = matched[["spread", "rounds"]].assign(
        difference=matched["difference"] - matched["difference_old"],
        error=np.sqrt(own + other),
        df=(own + other) ** 2 / (own**2 / matched["df"] + other**2 / matched["df_old"]),
        **_ONE_FAMILY,
    )
    return verdicts.add_verdicts(shift, negligible_pct)[_SHIFT]


def _compare_pools(old: Study, new: Study) -> pd.DataFrame:
    """Compare the overheads, which are measured within each run. Times would include how the sampled hosts differ."""
    before, after = (each.analysis.pools.rows.query("not is_baseline and hosts >= 2") for each in (old, new))
    matched = after.merge(before, on=[*_POOL_KEYS, "cpu", "unit", "better"], suffixes=("", "_old"))
    then, now = (_identify_pools_work(each) for each in (old, new))
    work = list(zip(matched["pool"], matched["workload"], strict=True))
    is_same = np.array([not (then[key] and now[key]) or then[key] == now[key] for key in work], bool)
    # Without a name or a CPU, nothing says that two sets of hosts are one pool.
    is_known = (matched["cpu"] != "") | matched["pool"].isin([s.label for s in new.scopes.values() if s.name])
    matched = matched[is_same & is_known].dropna(subset=["difference", "difference_old"])
    shift = _judge_shifts(matched, new.analysis.negligible_pct).add_prefix("shift_")
    figures = {"old_overhead_pct": matched["overhead_pct_old"], "new_overhead_pct": matched["overhead_pct"]}
    return pd.concat([matched[[*_POOL_KEYS, "primary"]].assign(**figures), shift], axis=1)


def _identify_pools_work(study: Study) -> dict[tuple[str, str], set[str]]:
    """Return what is known of each pool's work, by workload: its definitions, and what its tool says that it did."""
    found = defaultdict(set)
    for scope in study.scopes.values():
        for record in filter(None, map(study.dataset.hosts.get, scope.hosts)):
            for workload in record.workloads:
                found[scope.label, workload.name].add(repr(identify_work(workload)))
    keys = study.rows[["pool", "workload"]].to_numpy()
    for row, works in study.analysis.works.items():
        found[*keys[row]].update(works)
    return found


def _add_daily_noise(direct: pd.DataFrame, matched: pd.DataFrame) -> pd.DataFrame:
    """Widen the errors by the noise between days. The trials of one run share a day, so they cannot show it."""
    between_trials = (direct["spread"] ** 2 / 2).fillna(0)
    days = 2 * np.maximum(np.log1p(DAY_TO_DAY_PCT / 100) ** 2, between_trials)
    trials = (direct["error"] ** 2).fillna(0)
    rounding = ((matched["rounding"] + matched["rounding_old"]) / 2) ** 2
    variance = (trials + days + rounding).where(direct["rounds"] >= 2)
    df = (direct["df"] * (variance / trials) ** 2).fillna(np.inf).clip(upper=1e6)
    return direct.assign(error=np.sqrt(variance), df=df.where(variance.notna()))


def _note_unmatched(rows: pd.DataFrame, others: pd.DataFrame, which: str) -> Iterator[str]:
    for key in _KEYS:
        if only := rows.loc[~rows[key].isin(others[key]) & (rows[key] != ""), key].unique().tolist():
            noun = f"{key}s" if len(only) > 1 else key
            yield f"Only the {which} run has the {noun} {some(only)}."
            rows = rows[~rows[key].isin(only)]
