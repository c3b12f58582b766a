"""Read and set the file of a run-time switch, and keep a journal of the values that switches had before a trial."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path

from . import files
from .errors import HostError


def read(path: Path) -> str | None:
    """Return a switch's value. Some files list every choice, with the present one in brackets."""
    text = files.read(path)
    chosen = re.search(r"\[(\S+)\]", text or "")
    return chosen[1] if chosen else text


def write(path: Path, value: str, hint: str = "") -> None:
    """Set a switch, and check that it has the value. `hint` ends the message if the kernel refuses."""
    try:
        path.write_text(value)
    except OSError as error:
        refusal = f"the kernel refused {value} for {path}: {error.strerror}"
        raise HostError(f"{refusal}. {hint}" if hint else refusal, code="switch-refused") from None
    if (found := read(path)) != value:
        raise HostError(f"{path} reads {found} after it was set to {value}", code="switch-refused")


def read_journal(journal: Path) -> dict[str, str]:
    originals: dict[str, str] = json.loads(files.read(journal) or "{}")
    return originals


def write_journal(journal: Path, originals: Mapping[str, str | None]) -> None:
    if originals:
        files.replace(journal, json.dumps(originals).encode())
    else:
        journal.unlink(missing_ok=True)
