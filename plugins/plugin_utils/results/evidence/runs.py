"""Read a run folder, and prove each of its trials again."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from ....module_utils.records.state import State
from ....module_utils.records.survey import Survey
from ...axes import kernel
from ...axes.cmdline.command_line import hide_in_message, hide_in_state
from ...common.errors import InputError
from ...common.trial import StoredTrial, get_state_before
from ...store import attachments, checks, equivalent_configs, questions
from ...store.plan import Plan, list_conditions
from ...store.pools import Roster, read_roster
from ...store.run_folder import HostFolder, RunFolder, read_trial
from ..samples import frame
from . import gaps, last_gate, rows
from .dataset import UNFINISHED, Dataset, Gap, HostRecord, Void
from .trials import Judged, Stored, failed_to_boot, judge

DAMAGE = (InputError, LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
_NO_STATUS = {"state": "running", "detail": ""}


def read(run: RunFolder, only: Collection[str] | None = None) -> Dataset:
    created = parse_timestamp(run.header().get("created"))
    records: dict[str, HostRecord] = {}
    tables, all_gaps = [], []
    for folder in run.hosts() if only is None else map(run.host, only):
        try:
            records[folder.name], table, own_gaps = _read_host(folder)
        except DAMAGE as error:
            # One damaged host must not cost the others their report.
            records[folder.name] = HostRecord(folder.name, "refused", describe_damage(error, folder.path))
        else:
            tables.append(table)
            all_gaps.extend(own_gaps)
        records[folder.name].created = created
    if not any(record.questions.budget for record in records.values()):
        terms = last_gate.read_terms(run)
        for record in records.values():
            record.questions = record.questions.or_else(terms)
    filled = [table for table in tables if len(table)] or [pd.DataFrame()]
    roster = read_roster(run)
    all_gaps.extend(_note_sampling(records, roster))
    samples = frame.complete(pd.concat(filled, ignore_index=True))
    return Dataset(run.path.resolve().name, samples, records, all_gaps, roster.inventory)


def _note_sampling(records: Mapping[str, HostRecord], roster: Roster) -> Iterator[Gap]:
    """Note why `sidelab_rounds: auto` ended in each host's pool. Return a gap for each pool where it has not."""
    unfinished: dict[str, str] = {}
    for record in records.values():
        if record.pool and record.sampling_end is not None:
            record.sampling_end = str(roster.pools[record.pool.key].outcome) if record.pool.key in roster.pools else ""
            if not record.sampling_end:
                unfinished.setdefault(record.pool.key, record.name)
    return (Gap(host, UNFINISHED) for host in unfinished.values())


def read_host(folder: HostFolder) -> tuple[HostRecord, pd.DataFrame]:
    record, table, _ = _read_host(folder)
    return record, frame.complete(table)


def _read_host(folder: HostFolder) -> tuple[HostRecord, pd.DataFrame, list[Gap]]:
    # Without a status the trials still count, but nothing proves that the host came back.
    status = _NO_STATUS | folder.status()
    record = HostRecord(folder.name, str(status["state"]), hide_in_message(str(status["detail"])))
    if not folder.has("plan"):
        record.notes = [record.detail] if record.lacks_candidate else []
        return record, pd.DataFrame(), []
    plan, survey = Plan.read(folder), folder.read_survey()
    placements = kernel.place_configs(plan.configs, survey["state"]["kernel"])
    record = replace(
        record,
        survey=hide_in_survey(survey),
        checks=checks.read(folder, plan.configs),
        notes=[*_list_plan_notes(plan, folder), *attachments.describe_artifacts(folder)],
        reboots=plan.reboots,
        baseline=placements[plan.configs[0].name][1],
        workloads=plan.workloads,
        identity=list_conditions(plan, survey),
        placements=placements,
        pool=plan.pool,
        standby=not (plan.order or folder.trial_files()),
        sampling_end="" if plan.sampling else None,
        newer_kernel=plan.newer_kernel,
    )
    trials = _judge_again(folder, plan, record, survey["state"])
    try:
        reused = equivalent_configs.find_reused(plan, folder)
    except DAMAGE:
        reused = {}
    try:
        table = _tabulate(record, plan, trials, reused)
    except DAMAGE:
        trials = [_void_if_damaged(record, plan, trial, folder) for trial in trials]
        table = _tabulate(record, plan, trials, reused)
    record.profiles = _find_profiles(folder, plan, trials)
    record.measured = sorted(
        filter(None, (parse_timestamp(t.raw.get("ended")) for t in trials if t.raw and t.judged.repeats))
    )
    found = gaps.find_gaps(record, plan, trials, reused)
    try:
        memory = questions.recall(folder)
    except DAMAGE as error:
        record.questions_error = describe_damage(error, folder.path / f"{questions.DOCUMENT}.json")
        return record, table, [*found, Gap(folder.name, f"what it was asked is not known: {record.questions_error}")]
    record.questions = memory.questions
    # Results that are read before the planned end get no `look`, because the plan did not count that reading.
    if memory.looks and len(table) and record.status != "running" and not gaps.list_slots_not_run(plan, trials, reused):
        table["look"] = table.get("round", pd.Series(math.nan, table.index)).map(memory.look_of)
    if plan.looks and "round" in table:
        drawn = {number: f"{frame.POOL_LOOK} {look}" for number, look in enumerate(plan.looks, 1) if look}
        table["look"] = table["round"].map(drawn).fillna(table.get("look", ""))
    return record, table, found


def hide_in_survey(survey: Survey) -> Survey:
    """Return a stored survey without secrets."""
    return {**survey, "state": hide_in_state(survey["state"])}


def _list_plan_notes(plan: Plan, folder: HostFolder) -> list[str]:
    try:
        return attachments.correct_notes(plan, folder)
    except DAMAGE:
        return plan.notes


def _tabulate(record: HostRecord, plan: Plan, trials: Sequence[Stored], reused: Mapping[str, str]) -> pd.DataFrame:
    """Return the host's samples. This also sets the record's `states`, `caveats` and `insides` from these trials."""
    record.states, record.caveats, record.insides = {}, {}, {}
    for trial in trials:
        if trial.raw and not trial.judged.void:
            config = plan.config(trial.slot).name
            record.states.setdefault(config, hide_in_state(get_state_before(trial.raw)))
            record.caveats.setdefault(config, trial.judged.caveats)
            for name in (name for name in trial.judged.repeats if "inside" in trial.raw["workloads"][name]):
                record.insides.setdefault(name, {}).setdefault(config, trial.raw["workloads"][name]["inside"])
    table = pd.DataFrame([] if record.standby else list(rows.build_rows(record, plan, trials, reused)))
    numeric = [name for name in (*frame.NUMERIC, *frame.RARE_NUMERIC) if name in table]
    # A value that is not a number must fail here, where its host is known.
    return table.astype({name: float for name in numeric if table[name].dtype.kind not in "fi"})


def _find_profiles(folder: HostFolder, plan: Plan, trials: Sequence[Stored]) -> dict[tuple[str, str], Path]:
    if not (folder.path / attachments.PROFILES).is_dir():
        return {}
    measured = ((trial.slot, workload) for trial in trials for workload in trial.judged.repeats)
    paths = ((slot, workload, attachments.find_profile(folder, slot, workload)) for slot, workload in measured)
    return {(plan.config(slot).name, workload): path for slot, workload, path in paths if path.exists()}


def _void_if_damaged(record: HostRecord, plan: Plan, trial: Stored, folder: HostFolder) -> Stored:
    try:
        _tabulate(record, plan, [trial], {})
    except DAMAGE as error:
        return Stored(
            trial.slot, None, Judged(void=describe_damage(error, folder.path / "trials" / f"{trial.slot.stem}.json"))
        )
    return trial


def parse_timestamp(stored: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(stored)).astimezone(UTC)
    except ValueError:
        return None


def _judge_again(folder: HostFolder, plan: Plan, record: HostRecord, stock: State) -> list[Stored]:
    """Judge each stored trial again. A damaged file gives no number, and does not count against its config."""
    trials = []
    for slot, _, path in folder.trial_files():
        if not 1 <= slot.config <= len(plan.configs):
            record.notes.append(f"{path.name} belongs to no config of the plan, and was left out")
            continue
        config = plan.config(slot)
        try:
            raw = read_trial(path)
            judged = judge(raw, config, plan.list_workloads(slot), stock)
            _require_well_formed(raw, judged)
            if raw["failure"]:
                judged = Judged(void=hide_in_message(str(judged.void)))
            if judged.void:
                record.voids.append(Void(config.name, judged.void, failed_to_boot(raw)))
        except DAMAGE as error:
            raw, judged = None, Judged(void=describe_damage(error, path))
        trials.append(Stored(slot, raw, judged))
    return trials


def _require_well_formed(raw: StoredTrial, judged: Judged) -> None:
    if not all(isinstance(text, str) for text in (raw["token"], raw["failure"] or "")):
        raise TypeError("its token or its failure is not text")
    if not all(isinstance(reason, str) for reason in judged.failures.values()):
        raise TypeError("a workload's failure is not text")
    for name, repeats in judged.repeats.items():
        if not repeats or not all(isinstance(each.value, int | float) for repeat in repeats for each in repeat):
            raise TypeError(f"the workload '{name}' has no number")


def describe_damage(error: Exception, path: Path) -> str:
    return str(error) if isinstance(error, InputError) else f"{path} is damaged ({repr(error)[:200]})"
