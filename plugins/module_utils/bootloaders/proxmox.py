"""proxmox-boot-tool, which keeps a whole copy of the kernels and the loader on each of several unmounted ESPs.

With systemd-boot the firmware says which ESP it started, and `systemd_boot` needs no help.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..files import read
from .changes import Changes
from .disks import Disks
from .grub import Grub
from .grub_own_flag import OwnFlag, place_on_esps
from .loader import Loader, Request, Target

ESP_LIST = "etc/kernel/proxmox-boot-uuids"
NEXT_BOOT_PIN = "etc/kernel/next-boot-pin"


class MirroredGrub(Loader):
    """GRUB on several ESPs. The BIOS may start any copy, so each gets the entry and the flag."""

    title = "GRUB"

    def __init__(self, copies: list[Grub]) -> None:
        self._copies = copies
        self.first = copies[0]

    def find_hazards(self) -> Iterator[str]:
        yield from dict.fromkeys(hazard for copy in self._copies for hazard in copy.find_hazards())
        if any(copy.read_default() != self.read_default() for copy in self._copies):
            yield "its EFI system partitions have different default entries. Run: proxmox-boot-tool refresh"

    def read_default(self) -> list[Target]:
        return self.first.read_default()

    def read_one_shot(self) -> str | None:
        return next(filter(None, (copy.read_one_shot() for copy in self._copies)), None)

    def read_running(self) -> tuple[str, list[str]]:
        return self.first.read_running()

    def lists_running_kernel(self) -> bool:
        return any(copy.lists_running_kernel() for copy in self._copies)

    def list_kernels(self) -> list[str]:
        return [
            kernel
            for kernel in self.first.list_kernels()
            if all(kernel in copy.list_kernels() for copy in self._copies)
        ]

    def arm(self, request: Request, changes: Changes) -> None:
        for copy in self._copies:
            copy.write_entry(request, changes)
        self.first.flag.set(changes)

    def find_leftovers(self) -> list[str]:
        return list(dict.fromkeys(thing for copy in self._copies for thing in copy.find_leftovers()))


def find_mirrored_grub(disks: Disks) -> MirroredGrub | None:
    # Like the tool, skip a listed disk that is gone.
    listed = (disks.find("UUID", uuid) for uuid in (read(disks.root / ESP_LIST) or "").split())
    opened = {disks.open(partition): partition for partition in listed if partition}
    esps = [esp for esp in opened if (esp / "grub/grub.cfg").exists()]
    if not esps:
        return None
    flag = OwnFlag(place_on_esps([opened[esp] for esp in esps], disks), disks)
    return MirroredGrub([Grub(disks, esp / "grub", esp, flag) for esp in esps])


def hazards(root: Path) -> Iterator[str]:
    if pinned := read(root / NEXT_BOOT_PIN):
        yield (
            f"somebody has pinned {pinned} for the next boot. "
            "Reboot first, or run: proxmox-boot-tool kernel unpin --next-boot"
        )
