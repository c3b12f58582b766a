"""What changed between two runs, in cost and in state."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...module_utils import cmdline, lease
from ..analysis import statistics, verdicts
from ..evidence.dataset import HostRecord
from ..mitigations.catalogue import catalogue
from ..mitigations.status import read
from ..model.errors import InputError
from ..model.text import some
from ..model.values import as_typed
from ..workloads.workload import Workload
from . import exposure
from .study import Study

_KEYS = ["host", "kernel", "config", "workload", "metric"]
_SHIFT = ["overhead_pct", "ci_low_pct", "ci_high_pct", "verdict"]
ROW_FIELDS = [
    *(*_KEYS, "unit", "primary", "old_value", "new_value", *_SHIFT, "p_adjusted"),
    *("baseline", "old_overhead_pct", "new_overhead_pct", *(f"shift_{name}" for name in _SHIFT), "note"),
]
# In place of a config's name: the host as the survey found it.
AS_FOUND = ""
_ABSENT = ("", "not reported")


@dataclass(frozen=True)
class StateChange:
    host: str
    config: str
    # Each thing that differs: its name, then and now.
    changes: list[tuple[str, str, str]]
    opens: list[str]
    closes: list[str]


@dataclass(frozen=True)
class Comparison:
    old: str
    new: str
    # `overhead_pct` is the new run's extra time against the old one's. `shift_` is the same for a config's overhead.
    rows: pd.DataFrame
    states: list[StateChange]
    # Whether any host has a kernel's report in both runs.
    states_known: bool
    notes: list[str]


def compare(old: Study, new: Study) -> Comparison:
    old = old.against(new.baselines)
    before, after = (each.analysis.rows.reset_index(names="row") for each in (old, new))
    notes = []
    hosts = [list({**dict.fromkeys(each.analysis.rows["host"]), **each.dataset.hosts}) for each in (old, new)]
    pairs = {host: host for host in {*hosts[0]}.intersection(hosts[1])}
    if not pairs and len(hosts[0]) == len(hosts[1]) == 1:
        pairs = {hosts[1][0]: hosts[0][0]}
        before = before.assign(host=hosts[1][0])
        notes.append(f"The hosts have different names: {hosts[1][0]} is compared with {hosts[0][0]}.")
    if not pairs:
        raise InputError(f"the two have no host in common: one has {some(hosts[0])}, the other {some(hosts[1])}")
    records = {
        host: (old.dataset.hosts[pairs[host]], record)
        for host, record in new.dataset.hosts.items()
        if pairs.get(host) in old.dataset.hosts and record.survey and old.dataset.hosts[pairs[host]].survey
    }
    # A new kernel is what people compare, so it tells rows apart only where a run has several.
    kernels = pd.concat([rows.groupby("host")["kernel"].nunique() for rows in (before, after)])
    before, after = (
        rows.assign(kernel=rows["kernel"].where(rows["host"].isin(kernels.index[kernels > 1]), ""))
        for rows in (before, after)
    )
    matched = after.merge(before, on=_KEYS, suffixes=("", "_old"))
    return Comparison(
        old.dataset.title,
        new.dataset.title,
        _costs(matched.assign(note=_why_unlike(matched, records)), old, new),
        [change for host, pair in records.items() for change in _states(host, *pair)],
        bool(records),
        [*notes, *_unmatched(before, after, "old"), *_unmatched(after, before, "new")],
    )


def _why_unlike(matched: pd.DataFrame, records: Mapping[str, tuple[HostRecord, HostRecord]]) -> np.ndarray:
    redefined = set()
    for host, pair in records.items():
        then, now = ({w.name: w for w in record.workloads} for record in pair)
        redefined |= {(host, name) for name in now if name in then and _work(then[name]) != _work(now[name])}
    reasons: dict[str, Any] = {
        "the units differ": (matched["unit"] != matched["unit_old"]) | (matched["better"] != matched["better_old"]),
        "the workload was defined differently": pd.MultiIndex.from_frame(matched[["host", "workload"]]).isin(redefined),
        "one of the runs has no usable value": matched["value"].isna() | matched["value_old"].isna(),
    }
    return np.select(list(reasons.values()), [*map(np.array, reasons)], "")


def _work(workload: Workload) -> tuple[object, ...]:
    """More repeats or a longer timeout leave the work the same."""
    job = workload.job
    return job.steps, job.env, job.pin, job.background, job.load_from, job.checksums, workload.files_digest


def _costs(matched: pd.DataFrame, old: Study, new: Study) -> pd.DataFrame:
    size, margin = len(matched), new.analysis.negligible_pct
    sides = []
    for study, column, offset in ((new, "row", 0), (old, "row_old", size)):
        place = pd.Series(np.arange(size) + offset, matched[column])
        trials = study.analysis.trials
        # Round 1 of one day has nothing in common with round 1 of another.
        sides.append(trials.assign(row=trials["row"].map(place), round=np.nan).dropna(subset="row"))
    both = statistics.compare(pd.concat(sides).astype({"row": np.int64}), np.tile(np.arange(size) + size, 2))
    # Changes are picked from the whole comparison, so it is one family of tests.
    shared = {"table": 0, "is_baseline": False}
    direct = both.iloc[:size].assign(**shared)
    direct.loc[matched["note"] != "", ["difference", "error", "df"]] = np.nan
    direct = verdicts.with_verdicts(direct, margin)

    own, other = matched["error"] ** 2, matched["error_old"] ** 2
    shift = direct[["spread", "rounds", *shared]].assign(
        difference=matched["difference"] - matched["difference_old"],
        error=np.sqrt(own + other),
        df=(own + other) ** 2 / (own**2 / matched["df"] + other**2 / matched["df_old"]),
    )
    shifts = (matched["baseline"] == matched["baseline_old"]) & ~matched["is_baseline"] & (matched["note"] == "")
    shift.loc[~shifts, ["difference", "error", "df"]] = np.nan
    shift = verdicts.with_verdicts(shift, margin)[_SHIFT].where(shifts)
    return matched.assign(
        old_value=matched["value_old"],
        new_value=matched["value"],
        old_overhead_pct=matched["overhead_pct_old"].where(shifts),
        new_overhead_pct=matched["overhead_pct"].where(shifts),
        **{name: direct[name] for name in (*_SHIFT, "p_adjusted")},
        **{f"shift_{name}": shift[name] for name in _SHIFT},
    )[ROW_FIELDS]


def _unmatched(rows: pd.DataFrame, others: pd.DataFrame, which: str) -> Iterator[str]:
    for key in _KEYS:
        if only := rows.loc[~rows[key].isin(others[key]) & (rows[key] != ""), key].unique().tolist():
            yield f"Only the {which} run has the {key}{'s' * (len(only) > 1)} {some(only)}."
            rows = rows[~rows[key].isin(only)]


def _states(host: str, old: HostRecord, new: HostRecord) -> Iterator[StateChange]:
    then, now = ({AS_FOUND: (record.survey or {})["state"], **record.states} for record in (old, new))
    of_host: list[tuple[str, str, str]] = []
    for config in (config for config in now if config in then):
        facts = _facts(then[config], old), _facts(now[config], new)
        changes = [
            (what, facts[0].get(what, _ABSENT)[1], facts[1].get(what, _ABSENT)[1])
            for what in {**facts[0], **facts[1]}
            if len({each.get(what, _ABSENT)[0] for each in facts}) > 1
        ]
        # What changed for the host is not said again for each of its configs.
        own = [(what, was, is_now) for what, was, is_now in changes if (what, was, is_now) not in of_host]
        of_host = changes if config == AS_FOUND else of_host
        before, after = exposure.of_two(then[config], now[config])
        if own:
            yield StateChange(host, config, own, *map(exposure.titles, (after.opens(before), after.closes(before))))


def _facts(state: Mapping[str, Any], record: HostRecord) -> dict[str, tuple[str, str]]:
    """By name: what is compared, and what is shown."""
    of_the_boot = (cmdline.TRIAL_OPTION, "BOOT_IMAGE", "initrd")
    tokens = [token for token in cmdline.split(state["cmdline"]) if token != lease.OPTION]
    line = [token for token in tokens if cmdline.name_of(token) not in of_the_boot]
    plain = {
        "CPU": (record.survey or {})["machine"]["cpu"]["name"],
        "Kernel": state["kernel"],
        "Microcode": ", ".join(state["microcode"]),
        "BIOS": state["bios_version"],
        "Command line": " ".join(line),
        "SMT": "on" if state["smt_active"] else "off",
        "Online CPUs": state["online_cpus"],
        "Governor": ", ".join(state.get("governors") or []),
        "Turbo": None if state.get("turbo") is None else as_typed(state["turbo"]),
        **{f"The workloads' {name.replace('_', ' ')}": value for name, value in state["per_process"].items()},
    }
    return {what: (str(value), str(value)) for what, value in plain.items() if value} | {
        catalogue().vulnerability(name).title: (f"={read(name, raw).steady}", raw or "unreadable")
        for name, raw in state["vulnerabilities"].items()
    }
