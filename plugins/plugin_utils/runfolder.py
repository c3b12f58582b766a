"""The run folder: the only link between measuring and reporting. Every file has one writer."""

import contextlib
import hashlib
import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ..module_utils import files
from .model.errors import InputError

FORMAT = 1
_TRIAL_FILE = re.compile(r"r(\d+)-c(\d+)(\.void-\d+)?\.json")

Document = dict[str, Any]


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True, order=True)
class Slot:
    """A place in a host's plan: one config, by its position in the matrix, in one round. Both count from 1."""

    round: int
    config: int

    @property
    def stem(self) -> str:
        return f"r{self.round:03}-c{self.config:02}"


class HostFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = unquote(path.name)

    def has(self, document: str) -> bool:
        return (self.path / f"{document}.json").exists()

    def read(self, document: str) -> Document:
        return _load(self.path / f"{document}.json")

    def write(self, document: str, content: Document) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        files.replace(self.path / f"{document}.json", _dump(content))

    def remove(self, document: str) -> None:
        (self.path / f"{document}.json").unlink(missing_ok=True)

    def set_status(self, state: str, detail: str = "") -> None:
        """`refused`, `running`, `stopped`, `stock`, `not_stock` or `lost`."""
        self.write("status", {"state": state, "detail": detail, "at": now()})

    def refuse(self, reason: str) -> None:
        """A host that an earlier invocation did not leave stock stays an alarm."""
        earlier = self.read("status")["state"] if self.has("status") else "refused"
        self.set_status("refused" if earlier == "stock" else earlier, reason)

    def trial_files(self) -> list[tuple[Slot, bool, Path]]:
        """Each stored trial's slot, whether it is void, and its path, from the names alone."""
        names = sorted(os.listdir(self.path / "trials")) if (self.path / "trials").is_dir() else []
        matches = filter(None, map(_TRIAL_FILE.fullmatch, names))
        return [(Slot(int(m[1]), int(m[2])), bool(m[3]), self.path / "trials" / m[0]) for m in matches]

    def void_counts(self) -> Counter[int]:
        return Counter(slot.config for slot, void, _ in self.trial_files() if void)

    def store_trial(self, slot: Slot, trial: Document, void: bool) -> None:
        earlier = sum(1 for other, was_void, _ in self.trial_files() if was_void and other == slot)
        name = f"{slot.stem}.void-{earlier + 1}.json" if void else f"{slot.stem}.json"
        if not _create(self.path / "trials" / name, trial):
            raise InputError(f"{self.path / 'trials' / name} exists. Is another run measuring this host?")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def create(self, seed: int) -> None:
        """Start the run, unless it has been started: then the first seed stands."""
        _create(self.path / "run.json", {"format": FORMAT, "seed": seed, "created": now()})

    def header(self) -> Document:
        if not self.exists():
            raise InputError(f"{self.path} is not a run folder: it has no run.json")
        header = _load(self.path / "run.json")
        if header.get("format") != FORMAT:
            raise InputError(
                f"{self.path} has format {header.get('format')}, and this release reads {FORMAT}. Upgrade Sidelab"
            )
        return header

    def key(self, salt: object) -> str:
        """Names the run's files on a host."""
        return hashlib.sha256(f"{self.path}\0{salt}".encode()).hexdigest()[:12]

    def host(self, name: str) -> HostFolder:
        # An inventory name may hold a slash, or be "..".
        return HostFolder(self.path / "hosts" / re.sub(r"^\.", "%2E", quote(name, safe="")))

    def hosts(self) -> list[HostFolder]:
        return [HostFolder(path) for path in sorted(self.path.glob("hosts/*")) if path.is_dir()]


def read_trial(path: Path) -> Document:
    return _load(path)


def _dump(content: Document) -> bytes:
    return json.dumps(content, indent=1).encode() + b"\n"


def _load(path: Path) -> Document:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} is not one of Sidelab's files")
    return content


def _create(path: Path, content: Document) -> bool:
    """Write a file whole, and only if nobody has."""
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
