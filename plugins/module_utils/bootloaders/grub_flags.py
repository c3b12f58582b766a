"""The flag that makes GRUB boot our entry once.

GRUB must clear the flag before the kernel starts, and it can write only to plain disks. So there are two kinds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import files
from ..observe import commands, storage
from .changes import Changes
from .disks import Disks
from .grub_entry import ENTRY_ID
from .grub_script import Entry, quote

WRITABLE_BY_GRUB = ("ext2", "ext3", "ext4", "xfs", "vfat")
UNSET_FLAG, BLANK_FLAG = "grub_unset_flag", "grub_blank_flag"
BLOCK_BYTES = 1024


class NextEntry(NamedTuple):
    """GRUB's own flag, in grubenv."""

    block: Path
    disks: Disks

    def script(self) -> str:
        return ""

    def find_hazards(self, config: Entry) -> Iterator[str]:
        shown, tool = self.disks.describe_path(self.block), name_editenv(self.block)
        obstacle = find_write_obstacle(self.block, self.disks)
        # Some builds keep a second block in the header of btrfs, where they can write.
        if obstacle and not (obstacle == "btrfs" and read_environment(self.block).get("env_block")):
            yield (
                f"{shown} is on {obstacle}, where GRUB cannot clear the one-shot flag, and no EFI system partition "
                "on its disks could hold it: a config that fails would boot again and again. "
                "Put /boot on a plain partition, or use the per_process preset"
            )
        if not self.block.is_file() or self.block.stat().st_size < BLOCK_BYTES:
            yield f"{shown} is missing or damaged. Run: {tool} {shown} create"
        if ["save_env", "next_entry"] not in config.commands:
            yield f"grub.cfg has no code that clears the one-shot flag. Make it anew with {name_mkconfig(self.block)}"
        if commands.find(tool) is None:
            yield f"{tool} is missing. Install GRUB's tools"

    def set(self, changes: Changes) -> None:
        present = read_environment(self.block).get("next_entry")
        if present != ENTRY_ID:
            undo = UNSET_FLAG if present is None else BLANK_FLAG
            changes.make(lambda: _edit(self.block, "set", f"next_entry={ENTRY_ID}"), undo, self.block)

    def find_leftovers(self) -> list[str]:
        armed = read_environment(self.block).get("next_entry") == ENTRY_ID
        return [f"next_entry in {self.disks.describe_path(self.block)}"] if armed else []


class OnEsp(NamedTuple):
    """A flag of our own on an EFI system partition. GRUB takes the entry only after it has cleared the flag."""

    esp: Path
    uuid: str
    disks: Disks

    @property
    def block(self) -> Path:
        return self.esp / "sidelab.env"

    def script(self) -> str:
        file = f'--file "($sidelab_disk)/{self.block.name}" sidelab_armed'
        return (
            "insmod part_gpt\ninsmod part_msdos\ninsmod fat\n"
            f"if search --no-floppy --fs-uuid --set=sidelab_disk {quote(self.uuid)}; then\n"
            f"\tload_env {file}\n"
            '\tif [ "$sidelab_armed" = yes ]; then\n'
            "\t\tset sidelab_armed=no\n"
            f"\t\tif save_env {file}; then set default={ENTRY_ID}; fi\n"
            "\tfi\n"
            "fi\n"
        )

    def find_hazards(self, config: Entry) -> Iterator[str]:
        return self.disks.check_writable(self.esp)

    def set(self, changes: Changes) -> None:
        changes.write(self.block, b"# GRUB Environment Block\nsidelab_armed=yes\n".ljust(BLOCK_BYTES, b"#"))

    def find_leftovers(self) -> list[str]:
        return [self.disks.describe_path(self.block)] if self.block.exists() else []


def find_write_obstacle(path: Path, disks: Disks) -> str | None:
    mount = disks.find_mount(path)
    if mount is None:
        return "an unknown file system"
    layer = storage.describe_layer_under(mount, disks.root)
    return layer or (None if mount.filesystem in WRITABLE_BY_GRUB else mount.filesystem)


def read_environment(block: Path) -> dict[str, str]:
    text = files.content(block).decode(errors="surrogateescape")
    if "\nenv_block=" in text and commands.find(name_editenv(block)):
        # Only the tool can read the second block.
        text += "\n" + _edit(block, "list")
    pairs = re.findall(r"^([^#=\n][^=\n]*)=((?:\\.|[^\\\n])*)$", text, re.MULTILINE | re.DOTALL)
    return {name: re.sub(r"\\(.)", r"\1", value, flags=re.DOTALL) for name, value in pairs}


def undo(action: str, block: Path) -> None:
    """Clear our flag, but keep a choice that somebody else has made since."""
    if read_environment(block).get("next_entry") in ("", ENTRY_ID):
        _edit(block, *(("unset", "next_entry") if action == UNSET_FLAG else ("set", "next_entry=")))


def name_editenv(block: Path) -> str:
    names = ["grub-editenv", "grub2-editenv"]
    if block.parent.name != "grub":
        names.reverse()
    return next(filter(commands.find, names), names[0])


def name_mkconfig(block: Path) -> str:
    return "update-grub" if block.parent.name == "grub" else "grub2-mkconfig"


def _edit(block: Path, *arguments: str) -> str:
    return commands.read_output(name_editenv(block), str(block), *arguments)
