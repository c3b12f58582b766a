"""One entry of systemd-boot's menu: an entry file, or a unified kernel image in EFI/Linux."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from .. import cmdline
from . import bls, efi, images, unified
from .bls import EntryFile

_BOOT_COUNTER = re.compile(r"\+(\d+)(?:-\d+)?(?=\.\w+$)")
# The keys that name the program to start.
_PROGRAM_KEYS = ("linux", "uki", "efi")


class MenuEntry:
    def __init__(self, file: EntryFile, root: Path) -> None:
        self.file, self.path, self._root = file, file.path, root
        self.id = _BOOT_COUNTER.sub("", self.path.name).lower()
        counter = _BOOT_COUNTER.search(self.path.name)
        self.tries_left = int(counter[1]) if counter else None
        # An entry can load files only from the partition that it lies on.
        self.partition = self.path.parents[2]
        self.program_line = next(((key, file.last(key)) for key in _PROGRAM_KEYS if file.last(key)), ("", ""))
        self.program = self.locate(self.program_line[1])

    @cached_property
    def is_unified(self) -> bool:
        return unified.is_unified(self.program)

    @property
    def loads_linux(self) -> bool:
        return self.is_unified or self.program_line[0] == "linux"

    @property
    def takes_options(self) -> bool:
        return not self.is_unified or unified.takes_options(self.program, self._root)

    @property
    def can_start(self) -> bool:
        """Return whether its kernel surely starts. If one cannot, systemd-boot returns to the firmware."""
        trusted = images.is_signed(self.program) or not efi.is_secure_boot(self._root)
        whole = bool(images.list_efi_sections(self.program)) and not self.list_missing_files()
        return self.loads_linux and whole and trusted and self.tries_left != 0

    def locate(self, path: str) -> Path:
        return self.partition / PurePosixPath(path.replace("\\", "/").lstrip("/"))

    def list_options(self) -> list[str]:
        """List the options that another entry can replace."""
        given = cmdline.edit(self.file.split_options(), ["initrd"], [])
        return unified.read_options(self.program) if self.is_unified and not (given and self.takes_options) else given

    def list_appended_options(self) -> list[str]:
        """List the options that its program adds, whatever the entry says."""
        if not self.is_unified:
            return []
        extras = self.program.with_name(f"{_BOOT_COUNTER.sub('', self.program.name)}.extra.d")
        return unified.read_appended_options(self.program, extras, self.partition, self._root)

    def list_initrds(self) -> list[str]:
        """List its initrds. They may also be given as options, where they would compete with an early initrd."""
        options = self.file.split_options()
        named = [cmdline.parse_value(each) or "" for each in options if cmdline.parse_name(each) == "initrd"]
        return self.file.all("initrd") or [path.replace("\\", "/") for path in named]

    def list_missing_files(self) -> list[str]:
        return [path for path in [self.program_line[1], *self.list_initrds()] if not self.locate(path).is_file()]


def read_entries(partition: Path, root: Path) -> Iterator[MenuEntry]:
    """Yield the entries that systemd-boot lists from one partition."""
    for file in bls.read_entry_files(partition / "loader/entries"):
        if (entry := MenuEntry(file, root)).program.is_file():
            yield entry
    for image in partition.glob("EFI/Linux/[!.]*.[eE][fF][iI]"):
        if not image.name.lower().startswith("auto-") and (lines := unified.describe(image)):
            yield MenuEntry(EntryFile(image, [("efi", f"/EFI/Linux/{image.name}"), *lines]), root)
