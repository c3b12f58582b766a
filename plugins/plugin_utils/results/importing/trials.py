"""Decide what counts as a trial among imported files, and give the rows of their samples CSV."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...common.errors import InputError, located
from ...common.text import decode, read_bytes, some
from ...common.values import choices_hint
from ...workloads.parsers.base import Measurement, Results
from ..samples import frame, parameters, workbook
from ..samples.frame import hash_text
from ..samples.rows import Row, tabulate_measurements
from . import tools

MAX_MIB = 64
MAX_NAME_LENGTH = 300
# Always the same, so that the output of several imports can be appended to one file.
COLUMNS = (*frame.CORE, "primary", "work_done", "tick", "runs", "file", "parameters", "digest")
# Two different runs do not have results that agree in this many digits.
_UNIQUE_DIGITS = 14
# These parameters are dropped under --workload, which says that all files measured the same thing.
_LOCATIONS = ("drive", "filename", "directory")
# What file managers leave in folders.
_NO_RESULT = re.compile(r"\..*|desktop\.ini|thumbs\.db", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    files: Sequence[Path]
    host: str
    config: str
    workload: str | None = None
    # The systems of a Phoronix file, or the clients of fio, to import. Empty means all.
    systems: Sequence[str] = ()


@dataclass
class Imported:
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Trial:
    path: Path
    digest: str
    parts: list[Results]


def load(request: Request) -> Imported:
    imported = Imported()
    trials: dict[str, _Trial] = {}
    first: dict[str, _Trial] = {}
    for path in (found for typed in request.files for found in _list_files(typed)):
        with located(str(path)):
            found, notes = _read_trials(path, request)
        for boot, trial in found.items():
            if (earlier := first.setdefault(trial.digest, trial)) is trial:
                trials.setdefault(boot, trial)
            else:
                which = f"its system '{trial.parts[0].system}'" if trial.parts[0].system else "it"
                notes.append(f"{which} has the same results as {earlier.path}, and counts once")
        imported.notes += [f"{path}: {note}" for note in dict.fromkeys(notes)]
    for boot, trial in trials.items():
        shared = {"host": request.host, "config": request.config, "boot": boot}
        shared |= {"file": trial.path.name, "digest": trial.digest}
        for (workload, given), measurements in _group_measurements(trial, request.workload).items():
            labels = {**shared, "workload": workload, "parameters": given}
            imported.rows += [labels | row for row in tabulate_measurements(measurements)]
    return imported


def _list_files(typed: Path) -> list[Path]:
    """Expand a folder, or a pattern that the shell did not expand, to its files."""
    if typed.is_dir():
        found = [path for path in typed.iterdir() if not _NO_RESULT.fullmatch(path.name)]
    elif not typed.exists() and {"*", "?"} & set(str(typed)):
        found = [*map(Path, glob.glob(str(typed)))]
    else:
        return [typed]
    if files := sorted(path for path in found if path.is_file()):
        return files
    raise InputError(f"{typed}: no file is there", code="no-file")


def _read_trials(path: Path, request: Request) -> tuple[dict[str, _Trial], list[str]]:
    data = read_bytes(path, MAX_MIB)
    text = "\n".join(workbook.read(data).values()) if workbook.recognises(data) else decode(data)
    parts = _choose_systems(tools.read(text), request.systems)
    content, fingerprint = hash_text(" ".join(text.split())), _hash_results(parts)
    trials: dict[str, _Trial] = {}
    for part in parts:
        if part.workloads:
            # The trial's name comes from the content, so a file that is imported twice is still one trial in a report.
            boot = hash_text(repr((request.host, request.config, request.workload, part.identity or content)))
            scales = sorted({each.work_done for found in part.workloads.values() for each in found})
            own = hash_text(repr((part.identity, scales))) if part.identity else fingerprint or content
            trials.setdefault(boot, _Trial(path, own, [])).parts.append(part)
    notes = [f"{part.system}: {note}" if len(trials) > 1 else note for part in parts for note in part.notes]
    if not trials:
        raise InputError(f"it has no score: {notes[0] if notes else 'no test has a result'}", code="no-score")
    if len(trials) > 1 and not request.systems:
        _require_one_setup(parts)
        notes.append(
            f"each of its systems ({some([part.system for part in parts])}) counts as a trial of '{request.config}'. "
            "If they are different configs, import each with --system"
        )
    return trials, notes


def _hash_results(parts: list[Results]) -> str:
    """Hash the results, whatever the file's layout. Return "" if two runs could have them in common by chance."""
    found = [
        (name, each.metric.name, f"{each.value:.15g}", sorted({**part.parameters, **each.parameters}.items()))
        for part in parts
        for name, measurements in part.workloads.items()
        for each in measurements
    ]
    digits = {value.partition("e")[0].replace(".", "").strip("0") for _, _, value, _ in found}
    return hash_text(repr(sorted(found))) if sum(map(len, digits)) >= _UNIQUE_DIGITS else ""


def _choose_systems(parts: list[Results], wanted: Sequence[str]) -> list[Results]:
    systems = [part.system for part in parts if part.system]
    if wanted and not systems:
        raise InputError(
            "it names no systems. --system is for Phoronix files, and for fio's clients", code="no-systems"
        )
    for name in wanted:
        if name not in systems:
            raise InputError(f"it has no system named '{name}'. {choices_hint(name, systems)}", code="unknown-system")
    return [part for part in parts if not wanted or part.system in wanted]


def _require_one_setup(parts: list[Results]) -> None:
    first = parts[0]
    for part in parts[1:]:
        if differing := [key for key in first.setup | part.setup if first.setup.get(key) != part.setup.get(key)]:
            raise InputError(
                f"its systems '{first.system}' and '{part.system}' differ in {some(differing)}, so they are not "
                f"trials of one config. Choose with --system among {some([each.system for each in parts], 20)}",
                code="different-systems",
            )


def _group_measurements(trial: _Trial, chosen: str | None) -> dict[tuple[str, str], list[Measurement]]:
    """Group a trial's measurements by workload and parameters."""
    several = len({name for part in trial.parts for name in part.workloads}) > 1
    found: dict[tuple[str, str], list[Measurement]] = {}
    for part in trial.parts:
        for own_name, measurements in part.workloads.items():
            name = (f"{chosen}: {own_name}" if several else chosen) if chosen else own_name
            if len(name) > MAX_NAME_LENGTH:
                name = f"{name[:MAX_NAME_LENGTH]}... {hash_text(name)}"
            for each in measurements:
                given = {**part.parameters, **each.parameters}
                given = {key: given[key] for key in given if not (chosen and key in _LOCATIONS)}
                found.setdefault((name, parameters.write(given)), []).append(each)
    return found
