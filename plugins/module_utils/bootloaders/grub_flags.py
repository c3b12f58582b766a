"""The flag that makes GRUB boot our entry once.

GRUB must clear the flag before the kernel starts, and it can write only to plain disks. Elsewhere, see `grub_own_flag`.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..observe import commands, storage
from . import grub_own_flag, raid
from .changes import Changes
from .disks import ESP, Disks
from .grub_entry import ENTRY_ID
from .grub_env import BLOCK_BYTES, edit, name_editenv, name_mkconfig, read_environment
from .grub_own_flag import OwnFlag
from .grub_script import Entry

WRITABLE_BY_GRUB = ("ext2", "ext3", "ext4", "xfs", "vfat")
UNSET_FLAG, BLANK_FLAG = "grub_unset_flag", "grub_blank_flag"


class NextEntry(NamedTuple):
    """GRUB's own flag, in grubenv."""

    block: Path
    disks: Disks

    def script(self) -> str:
        return ""

    def find_hazards(self, config: Entry) -> Iterator[str]:
        shown, tool = self.disks.describe_path(self.block), name_editenv(self.block)
        obstacle = find_write_obstacle(self.block, self.disks)
        if obstacle and not _has_btrfs_block(self.block, self.disks):
            yield (
                f"{shown} is on {obstacle}, where GRUB cannot clear the one-shot flag, so a config that fails would "
                f"boot again and again. {_explain_no_place(self.block, self.disks)}. Put /boot on a plain partition, "
                "add a small EFI system partition to a boot disk, or use the per_process preset"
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
            changes.make(lambda: edit(self.block, "set", f"next_entry={ENTRY_ID}"), undo, self.block)

    def find_leftovers(self) -> list[str]:
        armed = read_environment(self.block).get("next_entry") == ENTRY_ID
        return [f"next_entry in {self.disks.describe_path(self.block)}"] if armed else []


def choose(block: Path, disks: Disks) -> NextEntry | OwnFlag:
    """Return the first kind of flag that GRUB can clear here. If there is none, `NextEntry` has the hazard."""
    if find_write_obstacle(block, disks):
        if on_esps := grub_own_flag.find_on_esps(block, disks):
            return OwnFlag(on_esps, disks, block)
        if not _has_btrfs_block(block, disks) and (on_members := grub_own_flag.find_on_members(block, disks)):
            return OwnFlag(on_members, disks, block)
    return NextEntry(block, disks)


def _has_btrfs_block(block: Path, disks: Disks) -> bool:
    """Return whether this GRUB keeps a second block in the header of btrfs, where it can write."""
    return find_write_obstacle(block, disks) == "btrfs" and bool(read_environment(block).get("env_block"))


def _explain_no_place(block: Path, disks: Disks) -> str:
    members = [each for each in grub_own_flag.list_boot_partitions(block, disks) if each.filesystem == raid.MEMBER]
    on_raid = any(member.type in ESP for member in members)
    esp = "Its EFI system partition is on RAID, where GRUB would clear one mirror only"
    reason = esp if on_raid else "Its disks have no EFI system partition that could hold the flag"
    if members:
        reason += ", and no RAID member starts with 4 KiB of blank space, as those with metadata 1.2 do"
    return reason


def find_write_obstacle(path: Path, disks: Disks) -> str | None:
    mount = disks.find_mount(path)
    if mount is None:
        return "an unknown file system"
    layer = storage.describe_layer_under(mount, disks.root)
    return layer or (None if mount.filesystem in WRITABLE_BY_GRUB else mount.filesystem)


def undo(action: str, block: Path) -> None:
    """Clear our flag, but keep a choice that somebody else has made since."""
    if read_environment(block).get("next_entry") in ("", ENTRY_ID):
        edit(block, *(("unset", "next_entry") if action == UNSET_FLAG else ("set", "next_entry=")))
