"""Find the runs in folders, and keep of each only what a history needs."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from ...common.errors import InputError
from ...common.text import some
from ...store.last_result import BROKEN
from ...store.run_folder import RunFolder, list_runs_in, open_run
from ..decisions import gate, state_changes
from ..decisions.outcome import classify_hosts, classify_run
from ..decisions.state_changes import AS_FOUND, StateChange
from ..decisions.study import Study
from ..evidence import inputs
from ..evidence.dataset import Dataset, HostRecord
from ..evidence.runs import DAMAGE, describe_damage, hide_in_survey, parse_timestamp
from ..samples.machines import classify_machine
from .readings import Reading, list_readings

MAX_RUNS = 500


@dataclass(frozen=True)
class Visit:
    """One host in one run."""

    outcome: str
    # Its sidelab_pool, its CPU and its kind of machine. Empty if the run does not say.
    pool: str = ""
    cpu: str = ""
    machine: str = ""
    # By config, and for the state as found: its kernel, microcode and so on.
    facts: dict[str, dict[str, str]] = field(default_factory=dict)
    # What has changed since the last run that surveyed it.
    change: StateChange | None = None


@dataclass(frozen=True)
class Run:
    name: str
    path: Path
    date: datetime
    outcome: str
    # Why the run is not complete, if it is not.
    problem: str = ""
    visits: dict[str, Visit] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)


def read_runs(paths: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """Return the runs, oldest first, and a sentence for each run that was left out."""
    dated, notes = _find_runs(paths)
    if not dated:
        raise InputError(
            notes[0] if notes else f"there is no run in {some([*map(str, paths)])}. Name runs, or the folder with them",
            code="no-run",
        )
    names = [folder.path.resolve().name for _, folder in dated]
    last_seen: dict[str, HostRecord] = {}
    runs = []
    for (date, folder), name in zip(dated, names, strict=True):
        run = Run(name if names.count(name) == 1 else str(folder.path), folder.path, date, BROKEN)
        try:
            runs.append(_summarise(run, Study.ask(inputs.load([folder.path])), last_seen))
        except DAMAGE as error:
            # One damaged run must not cost the others their history.
            runs.append(replace(run, problem=f"It cannot be read: {describe_damage(error, folder.path)}."))
    return runs, notes


def _find_runs(paths: Sequence[Path]) -> tuple[list[tuple[datetime, RunFolder]], list[str]]:
    folders = {folder.path.resolve(): folder for path in paths for folder in _list_folders(path)}
    if len(folders) > MAX_RUNS:
        raise InputError(
            f"there are {len(folders):,} runs, and the limit is {MAX_RUNS}. Name fewer, as in reports/2030-*",
            code="too-many-runs",
        )
    notes, alike = [], defaultdict(list)
    for folder in folders.values():
        try:
            header = folder.header()
        except InputError as error:
            notes.append(f"A run is left out: {error}.")
            continue
        if date := parse_timestamp(header.get("created")):
            alike[date, str(header.get("seed"))].append(folder)
        else:
            notes.append(f"A run is left out: {folder.path / 'run.json'} has no date.")
    dated = []
    for (date, _), same_start in alike.items():
        kept, copies = _drop_copies(same_start)
        dated += [(date, folder) for folder in kept]
        notes += copies
    return sorted(dated, key=lambda pair: (pair[0], pair[1].path)), notes


def _list_folders(path: Path) -> Iterator[RunFolder]:
    """Yield the run at a path, or the runs in it."""
    own = open_run(path)
    if own.exists():
        yield own
    elif path.is_dir():
        yield from sorted(list_runs_in(path), key=lambda run: run.path)
    elif not path.exists():
        raise InputError(f"{path} does not exist. Name runs, or the folder with them", code="not-a-run")
    # `reports/*` also names that folder's own files.
    elif not list_runs_in(path.parent):
        raise InputError(f"{path} is a file, and has no date. Name runs, or the folder with them", code="not-a-run")


def _drop_copies(folders: list[RunFolder]) -> tuple[list[RunFolder], list[str]]:
    """Of runs with one date and seed, drop each whose hosts and trials are all in another."""
    if len(folders) == 1:
        return folders, []
    contents = {
        folder: {hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.path.glob("hosts/*/trials/*.json")}
        | {host.name for host in folder.hosts()}
        for folder in folders
    }
    kept: list[RunFolder] = []
    notes = []
    for folder in sorted(folders, key=lambda each: -len(contents[each])):
        if original := next((each for each in kept if contents[folder] <= contents[each]), None):
            notes.append(f"{folder.path} is left out: it is a copy of {original.path}.")
        else:
            kept.append(folder)
    return kept, notes


def _summarise(run: Run, study: Study, last_seen: dict[str, HostRecord]) -> Run:
    dataset, verdict = study.dataset, gate.judge(study) if study.inquiry.has_budget else None
    visits = {}
    for name, outcome in classify_hosts(dataset, verdict).items():
        record = dataset.hosts[name]
        visits[name] = Visit(outcome, (record.pool and record.pool.name) or dataset.inventory.get(name, ""))
        # A damaged survey says nothing about the host's state.
        with suppress(*DAMAGE):
            if record.lacks_candidate:
                record = replace(record, survey=hide_in_survey(RunFolder(run.path).host(name).read_survey()))
            if record.survey:
                visits[name] = _add_state(visits[name], record, last_seen.get(name))
                last_seen[name] = HostRecord(name, record.status, "", record.survey)
    outcome, readings = classify_run(dataset, verdict), [*list_readings(study)]
    return replace(run, outcome=outcome, problem=_find_problem(dataset), visits=visits, readings=readings)


def _add_state(visit: Visit, record: HostRecord, earlier: HostRecord | None) -> Visit:
    survey = record.get_survey()
    states = {AS_FOUND: survey["state"], **record.states}
    return replace(
        visit,
        cpu=survey["machine"]["cpu"]["name"],
        machine=classify_machine(survey["machine"]),
        facts={config: state_changes.list_settings(state, record) for config, state in states.items()},
        change=next(state_changes.find_changes(record.name, earlier, record), None) if earlier else None,
    )


def _find_problem(dataset: Dataset) -> str:
    if not dataset.hosts:
        return "It has no hosts."
    if unfinished := dataset.hosts_that_are("running", "stopped"):
        return f"It has not ended on {some(unfinished, 3)}."
    incomplete = dataset.incomplete_hosts()
    return f"It is not complete on {some(incomplete, 3)}." if incomplete else ""
