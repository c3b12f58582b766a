"""Make every change to boot files: record it in the journal first, and skip it in a dry run."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path

from .. import files
from ..errors import HostError
from ..journal import Journal
from .disks import Disks

DROP_FILE, DROP_INITRD, DROP_FOLDER = "drop_file", "drop_initrd", "drop_folder"
INITRD_NAME = "sidelab-early.cpio"
# Room for the entry itself, and for the file system's metadata.
SPARE_BYTES = 1 << 20


class Changes:
    def __init__(self, disks: Disks, dry_run: bool) -> None:
        self.made = False
        self._disks, self._dry_run = disks, dry_run
        self._journal = Journal(disks.root)
        self._initrds: set[Path] = set()

    def make(self, change: Callable[[], object], undo: str, path: Path) -> None:
        """Record the undo action for `path`, and then call `change`. `one_shot` must know that action."""
        self.made = True
        if not self._dry_run:
            self._journal.remember(undo, *self._disks.to_journal_path(path))
            change()

    def write(self, path: Path, content: bytes, mode: int = 0o644, undo: str = DROP_FILE) -> None:
        if content != files.content(path):
            self.make(lambda: files.replace(path, content, mode), undo, path)

    def make_folder(self, path: Path) -> None:
        for folder in reversed([path, *path.parents]):
            if not folder.exists():
                self.make(folder.mkdir, DROP_FOLDER, folder)

    def drop(self, path: Path) -> None:
        """Remove a file that an earlier trial wrote."""
        self.make(path.unlink, DROP_FILE, path)

    def write_initrd(self, folder: Path, content: bytes) -> None:
        path = folder / INITRD_NAME
        self._initrds.add(path)
        free, needed = shutil.disk_usage(folder).free, len(content) + SPARE_BYTES
        if free < needed and content != files.content(path):
            raise HostError(
                f"{self._disks.describe_path(folder)} has {free >> 10} KiB free, and the early initrd needs "
                f"{needed >> 10} KiB. Remove an old kernel",
                code="disk-full",
            )
        self.write(path, content, undo=DROP_INITRD)

    def drop_earlier_initrds(self) -> None:
        for step in self._journal.steps():
            if step["action"] == DROP_INITRD:
                path = self._disks.from_journal_path(step["path"], step.get("volume"))
                if path not in self._initrds and path.exists():
                    self.drop(path)


def store_early_microcode(initrd: bytes, dry_run: bool, root: Path = files.ROOT) -> tuple[Path, bool]:
    """Keep the microcode for the next trial's boot beside the journal. Return the file, and whether it changed."""
    journal = Journal(root)
    path = journal.path.with_name("microcode.cpio")
    changed = files.content(path) != initrd
    if changed and not dry_run:
        journal.remember(DROP_FILE, path)
        files.replace(path, initrd)
    return path, changed
