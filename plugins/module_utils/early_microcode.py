"""Where a host keeps the microcode for its next trial boot, until it is restored."""

from __future__ import annotations

from pathlib import Path

from . import files
from .bootloaders.changes import DROP_FILE
from .journal import Journal


def place(initrd: bytes, dry_run: bool, root: Path = files.ROOT) -> tuple[Path, bool]:
    """Return the file, and whether it changed."""
    journal = Journal(root)
    path = journal.path.with_name("microcode.cpio")
    changed = files.content(path) != initrd
    if changed and not dry_run:
        journal.remember(DROP_FILE, path)
        files.replace(path, initrd)
    return path, changed
