"""The values that run-time switches had before a trial. It is kept under /run, because a reboot resets them too."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from . import files


def read(journal: Path) -> dict[str, str]:
    originals: dict[str, str] = json.loads(files.read(journal) or "{}")
    return originals


def write(journal: Path, originals: Mapping[str, str | None]) -> None:
    if originals:
        files.replace(journal, json.dumps(originals).encode())
    else:
        journal.unlink(missing_ok=True)
