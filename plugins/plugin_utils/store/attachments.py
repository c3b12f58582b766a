"""The profiles and artifacts that come with a trial. They are stored beside it, so that its own file stays small."""

import base64
import json
import re
import shutil
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from ...module_utils import files
from ...module_utils.records import Artifacts, Profile, WorkloadRecord
from ...module_utils.runner.artifacts import MAX_BYTES, MAX_FILES
from ..common.text import file_name, one_line, some
from ..workloads.workload import Workload
from .run_folder import HostFolder, Slot

# Artifacts must never take the room that trials need.
MIN_FREE_BYTES = 512 * 2**20
PROFILES, LEFT_OUT = "profiles", ".left-out.txt"
# Leaves room in a file's name for an ending.
_MAX_NAME_BYTES = 200


def find_profile(folder: HostFolder, slot: Slot, workload: str) -> Path:
    return folder.path / PROFILES / slot.stem / f"{_name_folder(workload)}.json"


def drop_done_profiles(workloads: Sequence[Workload], folder: HostFolder, config: int) -> list[Workload]:
    """Return the workloads for a config's next trial. Only those that no proven trial has profiled still ask for it."""
    if not any(each.job.profile for each in workloads):
        return list(workloads)
    proven = [slot for slot, void, _ in folder.trial_files() if slot.config == config and not void]
    done = [each.name for each in workloads if any(find_profile(folder, slot, each.name).exists() for slot in proven)]
    return drop_profiles(workloads, done)


def drop_profiles(workloads: Sequence[Workload], names: Collection[str]) -> list[Workload]:
    return [replace(each, job=replace(each.job, profile="")) if each.name in names else each for each in workloads]


def move_out(records: Mapping[str, WorkloadRecord], folder: HostFolder, slot: Slot) -> list[str]:
    """Move the profiles and artifacts from a trial's records to the run folder. Return a line for each problem."""
    problems = []
    for name, record in records.items():
        profile, artifacts = record.pop("profile", None), record.pop("artifacts", None)
        found = [f"has no profile: {profile['failure']}"] if profile and "failure" in profile else []
        try:
            _store_profile(profile, find_profile(folder, slot, name))
            if artifacts:
                found += _store_artifacts(artifacts, folder.path / "artifacts" / slot.stem / _name_folder(name))
        except OSError as error:
            found.append(f"keeps its numbers, but its files could not be stored: {error}")
        problems += [one_line(f"{folder.name}: workload '{name}' {problem}") for problem in found]
    return problems


def _name_folder(workload: str) -> str:
    return re.sub(r"^\.", "%2E", file_name(workload, _MAX_NAME_BYTES))


def _store_profile(profile: Profile | None, path: Path) -> None:
    # One that is there is from an attempt that did not count.
    path.unlink(missing_ok=True)
    if profile:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, json.dumps(profile, indent=0).encode())


def _store_artifacts(artifacts: Artifacts, home: Path) -> Iterator[str]:
    note = home.with_name(home.name + LEFT_OUT)
    note.unlink(missing_ok=True)
    if home.exists():
        # The files of an attempt that failed may show why.
        names = (home.with_name(f"{home.name}.attempt-{number}") for number in count(1))
        home.rename(next(name for name in names if not name.exists()))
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
        lines = [one_line(f"{name} ({reason})") for name, reason in left_out.items()]
        note.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", errors="replace")
        yield f"has artifacts that were left out: {some(lines, 3)}"


def _unpack(packed: str, room: int) -> bytes | None:
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(base64.b64decode(packed), room + 1)
    except (ValueError, zlib.error):
        return None
    return content if unpacker.eof and len(content) <= room else None
