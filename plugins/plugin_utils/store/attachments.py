"""The profiles and artifacts that come with a trial. They are stored beside it, so that its own file stays small."""

import base64
import json
import shutil
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from ...module_utils import files
from ...module_utils.records.measured import Artifacts, Profile, WorkloadRecord
from ...module_utils.runner.artifacts import MAX_BYTES, MAX_FILES
from ..common.text import folder_name, one_line, some
from ..workloads.workload import Workload
from . import equivalent_configs, schedule
from .plan import Plan
from .run_folder import HostFolder, Slot

# Artifacts must never take the room that trials need.
MIN_FREE_BYTES = 512 * 2**20
PROFILES, ARTIFACTS = "profiles", "artifacts"
# The endings of the two lists beside a workload's artifacts.
LEFT_OUT, MASKED = ".left-out.txt", ".masked.txt"
PROFILED_NOTE = "each workload runs once more in each config, untimed and under perf"
# Leaves room in a file's name for an ending.
_MAX_NAME_BYTES = 200


def find_profile(folder: HostFolder, slot: Slot, workload: str) -> Path:
    return folder.path / PROFILES / slot.stem / f"{_name_folder(workload)}.json"


def drop_done_profiles(workloads: Sequence[Workload], folder: HostFolder, config: int) -> list[Workload]:
    """Return the workloads for a config's next trial. Only those that no proven trial has profiled still ask for it."""
    if not any(each.job.profile for each in workloads):
        return list(workloads)
    proven = [slot for slot in folder.proven_trials() if slot.config == config]
    done = [each.name for each in workloads if any(find_profile(folder, slot, each.name).exists() for slot in proven)]
    return drop_profiles(workloads, done)


def drop_profiles(workloads: Sequence[Workload], names: Collection[str]) -> list[Workload]:
    return [replace(each, job=replace(each.job, profile="")) if each.name in names else each for each in workloads]


def correct_notes(plan: Plan, folder: HostFolder) -> list[str]:
    """Return the plan's notes, without the promise of profiles that no remaining trial can keep."""
    profiled = [each.name for each in plan.workloads if each.job.profile]
    if not profiled:
        return [*plan.notes]
    proven = folder.proven_trials()
    served = {slot.config for slot in proven if any(find_profile(folder, slot, name).exists() for name in profiled)}
    served |= {slot.config for slot in schedule.list_remaining(plan, folder)}
    lacking = {slot.config for slot in proven} - served - {*equivalent_configs.find_equivalents(plan, folder)}
    if not (names := [f"'{config.name}'" for at, config in enumerate(plan.configs, 1) if at in lacking]):
        return [*plan.notes]
    remedy = "choose" if plan.sampling or plan.precision or plan.design else "raise sidelab_rounds by 1, or choose"
    note = (
        f"there is no profile of {some(names)}: perf runs only in a trial, and none is left to run. "
        f"To get one, {remedy} another sidelab_run"
    )
    return [note if each == PROFILED_NOTE else each for each in plan.notes]


def describe_artifacts(folder: HostFolder) -> list[str]:
    """Return the report's notes on a host's artifacts."""
    home = folder.path / ARTIFACTS
    if not home.is_dir():
        return []
    notes = [f"the workloads' artifacts are in the run folder, under hosts/{folder.path.name}/{ARTIFACTS}"]
    for ending, what in ((LEFT_OUT, "were left out"), (MASKED, "were changed, to mask a value")):
        if any(home.glob(f"*/*{ending}")):
            notes.append(f"some artifacts {what}. The files *{ending} there name them")
    return notes


def move_out(records: Mapping[str, WorkloadRecord], folder: HostFolder, slot: Slot) -> list[str]:
    """Move the profiles and artifacts from a trial's records to the run folder. Return a line for each problem."""
    problems = []
    for name, record in records.items():
        profile, artifacts = record.pop("profile", None), record.pop("artifacts", None)
        found = [f"has no profile: {profile['failure']}"] if profile and "failure" in profile else []
        try:
            _store_profile(profile, find_profile(folder, slot, name))
            if artifacts:
                found += _store_artifacts(artifacts, folder.path / ARTIFACTS / slot.stem / _name_folder(name))
        except OSError as error:
            found.append(f"keeps its numbers, but its files could not be stored: {error}")
        problems += [one_line(f"{folder.name}: workload '{name}' {problem}") for problem in found]
    return problems


def _name_folder(workload: str) -> str:
    return folder_name(workload, _MAX_NAME_BYTES)


def _store_profile(profile: Profile | None, path: Path) -> None:
    # One that is there is from an attempt that did not count.
    path.unlink(missing_ok=True)
    if profile:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, json.dumps(profile, indent=0).encode())


def _store_artifacts(artifacts: Artifacts, home: Path) -> Iterator[str]:
    lists = {ending: home.with_name(home.name + ending) for ending in (LEFT_OUT, MASKED)}
    if home.exists():
        # The files of an attempt that failed may show why.
        names = (home.with_name(f"{home.name}.attempt-{number}") for number in count(1))
        earlier = home.rename(next(name for name in names if not name.exists()))
        for ending in (ending for ending in lists if lists[ending].exists()):
            lists[ending].rename(earlier.with_name(earlier.name + ending))
    lists[LEFT_OUT].unlink(missing_ok=True)
    home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    left_out, room = dict(artifacts["left_out"]), MAX_BYTES
    # A weakened host runs the user's programs, so its limits and names are checked again here.
    for name, packed in islice(artifacts["files"].items(), MAX_FILES):
        parts, content = one_line(name).split("/"), _unpack(packed, room)
        if content is None or {"", ".", ".."} & {*parts}:
            left_out[name] = "the host sent it damaged"
        elif shutil.disk_usage(home.parent).free < MIN_FREE_BYTES:
            left_out[name] = f"the controller's disk has less than {MIN_FREE_BYTES >> 20} MiB free"
        else:
            room -= len(content)
            try:
                home.joinpath(*parts[:-1]).mkdir(parents=True, exist_ok=True)
                files.replace(home.joinpath(*parts), content, 0o600)
            except OSError as error:
                left_out[name] = f"it cannot be written: {error.strerror}"
    if left_out:
        lines = [f"{name} ({reason})" for name, reason in left_out.items()]
        yield f"has artifacts that were left out: {_write_list(lines, lists[LEFT_OUT])}"
    if masked := [name for name in artifacts["masked"] if name not in left_out]:
        yield f"has artifacts that were changed, to mask a value: {_write_list(masked, lists[MASKED])}"


def _write_list(lines: list[str], path: Path) -> str:
    """Write the lines to a file, and return the first of them for a message."""
    path.write_text("".join(f"{one_line(line)}\n" for line in lines), encoding="utf-8", errors="replace")
    return f"{some(lines, 3)}. The list is {ARTIFACTS}/{path.parent.name}/{path.name}"


def _unpack(packed: str, room: int) -> bytes | None:
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(base64.b64decode(packed), room + 1)
    except (ValueError, zlib.error):
        return None
    return content if unpacker.eof and len(content) <= room else None
