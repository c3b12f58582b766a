"""Sidelab's own one-shot flag, for hosts where GRUB cannot write to grubenv.

Each boot disk gets a copy, because the firmware may start any of them and may hide the others. GRUB clears every copy
that it finds. It takes our entry only if all of those were set, and all read back as cleared.
No copy is inside a RAID array: GRUB would change one mirror only, and md could later copy the set flag back.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import files
from ..journal import Journal
from ..observe import storage
from . import raid, tiny_fat
from .changes import DROP_FILE, Changes
from .disks import ESP, Disks, Partition
from .grub_entry import ENTRY_ID
from .grub_env import BLOCK_BYTES
from .grub_script import Entry, quote

ERASE_FLAG = "grub_erase_own_flag"
_ARMED = b"# GRUB Environment Block\nsidelab_armed=yes\n".ljust(BLOCK_BYTES, b"#")
_CLEAR_COPY = """\
if search --no-floppy --set=sidelab_disk {search}; then
	set sidelab_armed=
	load_env --file "($sidelab_disk)/{name}" sidelab_armed
	if [ "$sidelab_armed" = yes ]; then
		set sidelab_armed=no
		save_env --file "($sidelab_disk)/{name}" sidelab_armed
		set sidelab_armed=
		load_env --file "($sidelab_disk)/{name}" sidelab_armed
		if [ "$sidelab_armed" = no ]; then set sidelab_cleared=yes; else set sidelab_stock=yes; fi
	else
		set sidelab_stock=yes
	fi
fi
"""


class OnEsp(NamedTuple):
    """A file on an EFI system partition. GRUB finds it by name, because several ESPs may share one UUID."""

    path: Path
    disks: Disks

    def script(self) -> str:
        return _CLEAR_COPY.format(search=f"--file {quote('/' + self.path.name)}", name=self.path.name)

    def is_armed(self) -> bool:
        return self._list_files() == [self.path] and files.content(self.path) == _ARMED

    def arm(self) -> None:
        # ESPs with one UUID may have swapped their numbers since the last boot.
        self.erase()
        files.replace(self.path, _ARMED)

    def erase(self) -> None:
        for path in self._list_files():
            path.unlink()

    def find_leftovers(self) -> list[str]:
        return list(map(self.disks.describe_path, self._list_files()))

    def _list_files(self) -> list[Path]:
        return sorted(self.path.parent.glob("sidelab*.env"))


class OnMember(NamedTuple):
    """A tiny file system in the first 4 KiB of a RAID member, which are outside the array."""

    path: Path
    uuid: str

    def script(self) -> str:
        return _CLEAR_COPY.format(search=f"--fs-uuid {self.uuid}", name=tiny_fat.FILE_NAME)

    def is_usable(self) -> bool:
        """Return whether the block is blank, or ours. Anything else may be a boot sector."""
        return raid.read_head(self.path) == bytes(raid.HEAD_BYTES) or self._is_written()

    def is_armed(self) -> bool:
        return raid.read_head(self.path) == tiny_fat.make_image(self.uuid, _ARMED)

    def arm(self) -> None:
        raid.write_head(self.path, tiny_fat.make_image(self.uuid, _ARMED))

    def erase(self) -> None:
        if self._is_written():
            raid.write_head(self.path, b"")

    def find_leftovers(self) -> list[str]:
        return [f"a one-shot flag at the start of /dev/{self.path.name}"] if self._is_written() else []

    def _is_written(self) -> bool:
        return raid.read_head(self.path).startswith(tiny_fat.make_image(self.uuid, _ARMED)[: tiny_fat.FILE_START])


class OwnFlag(NamedTuple):
    copies: Sequence[OnEsp | OnMember]
    disks: Disks
    # The grubenv from which `erase` finds the copies again, since devices change their names from boot to boot.
    # Without it, the journal lists each copy as a file.
    block: Path | None = None

    def script(self) -> str:
        return (
            "insmod part_gpt\ninsmod part_msdos\ninsmod fat\nset sidelab_cleared=no\nset sidelab_stock=no\n"
            # Sorted, so that the text does not depend on the order in which Linux found the disks.
            + "".join(sorted(copy.script() for copy in self.copies))
            + f'if [ "$sidelab_cleared" = yes -a "$sidelab_stock" = no ]; then set default={ENTRY_ID}; fi\n'
        )

    def find_hazards(self, config: Entry) -> Iterator[str]:
        for copy in self.copies:
            if isinstance(copy, OnEsp):
                yield from self.disks.check_writable(copy.path.parent)

    def set(self, changes: Changes) -> None:
        for copy in self.copies:
            if not copy.is_armed():
                changes.make(copy.arm, ERASE_FLAG if self.block else DROP_FILE, self.block or copy.path)

    def find_leftovers(self) -> list[str]:
        # A disk that was away during a restore keeps its copy. Without our entry, nothing reads that.
        if not Journal(self.disks.root).path.exists():
            return []
        return [thing for copy in self.copies for thing in copy.find_leftovers()]


def place_on_esps(esps: Sequence[Partition], disks: Disks) -> list[OnEsp]:
    copies = []
    for at, esp in enumerate(esps):
        number = [other.uuid for other in esps[: at + 1]].count(esp.uuid)
        copies.append(OnEsp(disks.open(esp) / f"sidelab-{esp.uuid}-{number}.env", disks))
    return copies


def find_on_esps(block: Path, disks: Disks) -> list[OnEsp]:
    esps = [each for each in list_boot_partitions(block, disks) if each.type in ESP and each.filesystem == "vfat"]
    return place_on_esps(esps, disks)


def find_on_members(block: Path, disks: Disks) -> list[OnMember]:
    """Return one usable place on each disk that has any."""
    by_disk: dict[Path, OnMember] = {}
    for partition in list_boot_partitions(block, disks):
        disk = (disks.root / "sys/class/block" / partition.name).resolve().parent
        if disk not in by_disk and raid.has_spare_head(partition, disks.root):
            serial = f"{zlib.crc32(partition.member_uuid.encode()):08X}"
            copy = OnMember(disks.root / "dev" / partition.name, f"{serial[:4]}-{serial[4:]}")
            if copy.is_usable():
                by_disk[disk] = copy
    return list(by_disk.values())


def erase(block: Path, disks: Disks) -> None:
    """Erase every copy on the disks that the host has now. A disk that has died must not block the restore."""
    copies: list[OnEsp | OnMember] = [*find_on_esps(block, disks), *find_on_members(block, disks)]
    for copy in copies:
        copy.erase()


def list_boot_partitions(block: Path, disks: Disks) -> list[Partition]:
    """List the partitions of the disks that hold the ESP and GRUB's files. ZFS names none, but a mounted ESP does."""
    mounts = filter(None, map(disks.find_mount, (disks.root / "boot/efi", disks.root / "efi", block)))
    devices = {storage.find_device(mount, disks.root) for mount in mounts}
    return sorted({partition for device in devices for partition in disks.list_partitions(device)})
