"""The run folder: the only link between measuring and reporting."""

import contextlib
import errno
import fcntl
import hashlib
import json
import os
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import unquote

from ...module_utils import files
from ...module_utils.records.survey import Survey
from ..common.errors import InputError
from ..common.text import folder_name
from ..common.trial import StoredTrial

FORMAT = 1
STATUS = "status"
# The playbooks apply and revert keep their runs in this folder, where reports and histories do not look.
CHANGES = "changes"
_TRIAL_FILE = re.compile(r"r(\d+)-c(\d+)(?:\.more-(\d+))?(\.void-\d+)?\.json")

# This file is deleted when the disk fills, to make room for the current trials and the hosts' states.
RESERVE, RESERVE_BYTES = ".reserve", 8 * 2**20
# With less room than this no trial starts.
MIN_FREE_BYTES = 32 * 2**20

Document = dict[str, Any]
_Value = TypeVar("_Value")


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True, order=True)
class Slot:
    """A place in a host's plan: one config, by its position in the matrix, in one round. Both count from 1."""

    round: int
    config: int
    # If the trial is only for workloads that were added later: which of the plan's additions, from 1.
    addition: int = 0

    @property
    def stem(self) -> str:
        return f"r{self.round:03}-c{self.config:02}" + (f".more-{self.addition}" if self.addition else "")


class HostFolder:
    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or files.read(path / "name") or unquote(path.name)

    @property
    def run(self) -> "RunFolder":
        return RunFolder(self.path.parents[1])

    def has(self, document: str) -> bool:
        return (self.path / f"{document}.json").exists()

    def read(self, document: str) -> Document:
        return _load(self.path / f"{document}.json")

    def read_survey(self) -> Survey:
        return cast(Survey, self.read("survey"))

    def write(self, document: str, content: Mapping[str, object]) -> None:
        def write() -> None:
            self.path.mkdir(parents=True, exist_ok=True)
            if unquote(self.path.name) != self.name:
                files.replace(self.path / "name", self.name.encode())
            files.replace(self.path / f"{document}.json", _dump(content))

        write_with_reserve(self.run.path, write)

    def write_survey(self, survey: Survey) -> None:
        """Store the survey without its locks, which were true only for a moment."""
        self.write("survey", {key: value for key, value in survey.items() if key != "locks"})

    def remove(self, document: str) -> None:
        (self.path / f"{document}.json").unlink(missing_ok=True)

    def status(self) -> Document:
        """Read status.json. Return {} if it is damaged, which must not prevent a restore."""
        with contextlib.suppress(InputError):
            return self.read(STATUS)
        return {}

    def set_aside_damaged(self) -> int:
        """Rename the trial files that a copy or a crash has cut short, so that they run again. Return their number."""
        damaged = 0
        for _, _, path in self.trial_files():
            try:
                json.loads(path.read_bytes())
            except (ValueError, RecursionError):
                path.rename(path.with_suffix(".damaged"))
                damaged += 1
        return damaged

    def trial_files(self) -> list[tuple[Slot, bool, Path]]:
        """List each stored trial's slot, whether it is void, and its path. No file is opened."""
        names = sorted(os.listdir(self.path / "trials")) if (self.path / "trials").is_dir() else []
        matches = filter(None, map(_TRIAL_FILE.fullmatch, names))
        return [(Slot(int(m[1]), int(m[2]), int(m[3] or 0)), bool(m[4]), self.path / "trials" / m[0]) for m in matches]

    def proven_trials(self) -> dict[Slot, Path]:
        """Return the path of each trial that is not void. No file is opened."""
        return {slot: path for slot, void, path in self.trial_files() if not void}

    def void_counts(self) -> Counter[int]:
        return Counter(slot.config for slot, void, _ in self.trial_files() if void)

    def store_trial(self, slot: Slot, trial: StoredTrial, void: bool) -> None:
        earlier = len(list(self.path.glob(f"trials/{slot.stem}.void-*")))
        name = f"{slot.stem}.void-{earlier + 1}.json" if void else f"{slot.stem}.json"
        if not write_with_reserve(self.run.path, lambda: _create(self.path / "trials" / name, trial)):
            raise InputError(
                f"{self.path / 'trials' / name} exists. Is another run measuring this host?", code="trial-exists"
            )


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def create(self, seed: int) -> None:
        """Create run.json, unless it exists. A resumed run keeps its first seed."""
        _create(self.path / "run.json", {"format": FORMAT, "seed": seed, "created": now()})

    def header(self) -> Document:
        if not self.exists():
            raise InputError(f"{self.path} is not a run folder: it has no run.json", code="not-a-run")
        header = _load(self.path / "run.json")
        if header.get("format") != FORMAT:
            raise InputError(
                f"{self.path} has format {header.get('format')}, and this release reads {FORMAT}. Upgrade Sidelab",
                code="unknown-format",
            )
        return header

    @property
    def is_change(self) -> bool:
        return self.path.parent.name == CHANGES and self.path.name.startswith(("apply-", "revert-"))

    @property
    def reports_dir(self) -> Path:
        return self.path.parents[1] if self.is_change else self.path.parent

    def request_stop(self, reason: str = "") -> None:
        self.header()
        request = f"{now()} {secrets.token_hex(4)}\n{reason}".encode()
        write_with_reserve(self.path, lambda: files.replace(self.path / "stop", request))

    def last_stop(self) -> str | None:
        """Return the latest stop request. A controller stops when this changes, so old requests have no effect."""
        return files.read(self.path / "stop")

    def has_room(self) -> bool:
        existing = next(folder for folder in (self.path, *self.path.parents) if folder.exists())
        return shutil.disk_usage(existing).free >= MIN_FREE_BYTES

    def keep_reserve(self) -> None:
        if self.has_room() and not (self.path / RESERVE).exists():
            # Random, for file systems that compress.
            (self.path / RESERVE).write_bytes(os.urandom(RESERVE_BYTES))

    def drop_reserve(self) -> None:
        (self.path / RESERVE).unlink(missing_ok=True)

    def key(self, salt: object) -> str:
        """Return the name of the run's folder on a host."""
        return hashlib.sha256(f"{self.path}\0{salt}".encode()).hexdigest()[:12]

    def host(self, name: str) -> HostFolder:
        return HostFolder(self.path / "hosts" / folder_name(name), name)

    def hosts(self) -> list[HostFolder]:
        return [HostFolder(path) for path in sorted(self.path.glob("hosts/*")) if path.is_dir()]


def open_run(path: Path) -> RunFolder:
    """Return the run that a user means by a path: its folder, or its run.json."""
    return RunFolder(path.parent if path.name == "run.json" else path)


def list_runs_in(*folders: Path) -> list[RunFolder]:
    """List the runs directly in these folders, oldest first. Surveys, audits and merged reports are not runs."""
    headers = sorted(header for folder in folders for header in folder.glob("*/run.json"))
    return [RunFolder(header.parent) for header in sorted(headers, key=lambda path: path.stat().st_mtime)]


def list_runs(reports_dir: Path) -> list[RunFolder]:
    """List every run that may have taken a host out of service, those of apply and revert included."""
    return list_runs_in(reports_dir, reports_dir / CHANGES)


def write_with_reserve(run: Path, write: Callable[[], _Value]) -> _Value:
    """Call `write`. If the disk is full, delete the reserve and call it again."""
    try:
        return write()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
    RunFolder(run).drop_reserve()
    return write()


@contextlib.contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Hold an exclusive lock, for the few files that several controllers of one run write."""
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def read_trial(path: Path) -> StoredTrial:
    return cast(StoredTrial, _load(path))


def _dump(content: Mapping[str, object]) -> bytes:
    return json.dumps(content, indent=1).encode() + b"\n"


def _load(path: Path) -> Document:
    try:
        content = json.loads(path.read_bytes())
    except RecursionError:
        raise InputError(f"{path} cannot be read: it is nested too deeply", code="unreadable-file") from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read: {getattr(error, 'strerror', None) or error}", code="unreadable-file"
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"{path} is not one of Sidelab's files", code="unreadable-file")
    return content


def _create(path: Path, content: Mapping[str, object]) -> bool:
    """Create a file atomically. Return False if it exists already."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    files.replace(draft, _dump(content))
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError:  # a file system without hard links
        if path.exists():
            return False
        draft.replace(path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            draft.unlink()
    return True
