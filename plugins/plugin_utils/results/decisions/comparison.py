"""What changed between two runs, in cost and in state."""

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
    old_names = _pair_hosts(old, new)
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
        [change for host, pair in records.items() for change in state_changes.find_changes(host, *pair)],
        bool(records),
        [*notes, *_note_unmatched(before, after, "old"), *_note_unmatched(after, before, "new")],
        [each.dataset.measured_between() for each in (old, new)],
        old.dataset.samples[_TRIAL].equals(new.dataset.samples[_TRIAL]),
    )


def _pair_hosts(old: Study, new: Study) -> dict[str, str]:
    """Map each new host to its name in the old run. If both runs have one host, the names may differ."""
    then, now = (
        list(dict.fromkeys([*each.analysis.rows["host"].unique(), *each.dataset.hosts])) for each in (old, new)
    )
    if common := {*then} & {*now}:
        return {host: host for host in common}
    if len(then) == len(now) == 1:
        return {now[0]: then[0]}
    raise InputError(
        f"the two have no host in common: one has {some(then)}, the other {some(now)}", code="no-common-host"
    )


def _explain_incomparable(
    matched: pd.DataFrame, records: Mapping[str, tuple[HostRecord, HostRecord]], old: Analysis, new: Analysis
) -> np.ndarray:
    redefined = set()
    for host, pair in records.items():
        then, now = ({w.name: w for w in record.workloads} for record in pair)
        redefined |= {
            (host, name) for name in now if name in then and _identify_work(then[name]) != _identify_work(now[name])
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


def _identify_work(workload: Workload) -> tuple[object, ...]:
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
    # Readers pick changes from the whole comparison, so all of it is one family of tests.
    shared = {"table": 0, "is_baseline": False, "looks": 1}
    direct = _add_daily_noise(both.iloc[:size], matched).assign(**shared)
    direct.loc[matched["note"] != "", ["difference", "error", "df"]] = np.nan
    direct = verdicts.add_verdicts(direct, margin)

    own, other = matched["error"] ** 2, matched["error_old"] ** 2
    shift = direct[["spread", "rounds", *shared]].assign(
        difference=matched["difference"] - matched["difference_old"],
        error=np.sqrt(own + other),
        df=(own + other) ** 2 / (own**2 / matched["df"] + other**2 / matched["df_old"]),
    )
    shifts = (matched["baseline"] == matched["baseline_old"]) & ~matched["is_baseline"] & (matched["note"] == "")
    shift.loc[~shifts, ["difference", "error", "df"]] = np.nan
    shift = verdicts.add_verdicts(shift, margin)[_SHIFT].where(shifts)
    return matched.assign(
        old_value=matched["value_old"],
        new_value=matched["value"],
        old_overhead_pct=matched["overhead_pct_old"].where(shifts),
        new_overhead_pct=matched["overhead_pct"].where(shifts),
        **{name: direct[name] for name in (*_SHIFT, "p_adjusted")},
        **{f"shift_{name}": shift[name] for name in _SHIFT},
    )[ROW_FIELDS]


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
