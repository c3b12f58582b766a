"""The host's record of what apply has written, and of what was there before. It lasts until revert."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .. import files
from ..errors import HostError
from .parts import Wanted

FILE = "var/lib/sidelab-applied.json"
FORMAT = 1
# The options may hold a password.
MODE = 0o600


@dataclass
class Record:
    wanted: Wanted = field(default_factory=Wanted)
    # By place: the host's own text, and the texts that are known to differ from it only by our changes.
    own: dict[str, str | None] = field(default_factory=dict)
    written: dict[str, list[str | None]] = field(default_factory=dict)
    # The options that the default entry has gained, and those that it has lost.
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    # What the controller wants to find again, such as the BIOS's own settings.
    notes: dict[str, Any] = field(default_factory=dict)


def exists() -> bool:
    return (files.ROOT / FILE).exists()


def read(root: Path) -> Record | None:
    path = root / FILE
    if not path.exists():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format") != FORMAT:
            raise HostError(f"/{FILE} was written by a newer release. Upgrade Sidelab", code="newer-format")
        return Record(Wanted(**stored.pop("wanted")), **stored)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise HostError(
            f"/{FILE} is damaged, so Sidelab cannot tell its own changes from yours. Restore that file from a backup, "
            "or set the boot options as you want them by hand and delete it",
            code="damaged-record",
        ) from None


def write(record: Record | None, root: Path) -> None:
    if record is None:
        (root / FILE).unlink(missing_ok=True)
    else:
        stored = {"format": FORMAT, **asdict(record), "wanted": record.wanted._asdict()}
        files.replace(root / FILE, json.dumps(stored, indent=1).encode(), MODE)
