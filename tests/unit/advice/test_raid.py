"""Advice about boot files on RAID."""

import pytest
from support.loaders import build, mounted, partition
from support.raid_layouts import ALL_AT_THE_END, ARRAYS, RAID_BIOS, RAID_UEFI

DEGRADED = "sys/class/block/md2/md/degraded"
SMALL_ESP = partition(5) | mounted(*ARRAYS, ("/small", "vfat", "sda5")) | {"small/empty": ""}
PLAIN_BOOT = mounted(ARRAYS[0], ("/boot", "ext4", "sda5"))
FSTAB = {"etc/fstab": "#/dev/md9 /old ext4\n/dev/md2 /boot/ ext4 nofail 0 0\n/dev/md0 none swap sw\n"}
ADVICE = {
    "/boot is in /etc/fstab, but is not mounted": (RAID_BIOS | FSTAB | mounted(ARRAYS[0]), mounted(*ARRAYS)),
    "Repair the array": (RAID_BIOS | {DEGRADED: "1"}, {DEGRADED: "0"}),
    "add a small EFI system partition": (RAID_BIOS | ALL_AT_THE_END, SMALL_ESP),
    "clear one mirror only.* Put /boot on a plain partition": (RAID_UEFI | ALL_AT_THE_END, PLAIN_BOOT),
}


@pytest.mark.parametrize("advice", ADVICE)
def test_the_disks_are_changed_as_advised(operator, advice):
    files, changes = ADVICE[advice]
    user = operator(files)
    user.is_told(advice)
    build(user.host.root, changes)
    user.succeeds()


def test_the_preset_that_needs_no_boot_loader_is_taken(operator):
    user = operator(RAID_UEFI | ALL_AT_THE_END)
    user.is_told("per_process preset")
    user.succeeds(matrix="per_process")
