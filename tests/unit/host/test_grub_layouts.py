"""GRUB on RAID, on ESPs with one UUID, and without an initrd. The boot-* scenarios boot these layouts."""

import os
import re
import subprocess

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import one_shot
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import commands
from support.errors import raises
from support.layouts import SUSE
from support.loaders import arm, hazards, mounted, partition, snapshot
from support.raid_layouts import (
    ALL_AT_THE_END,
    ARRAYS,
    RAID_BIOS,
    RAID_UEFI,
    SUPERBLOCK,
    TWIN_ESPS,
    UBUNTU,
    UBUNTU_LINE,
    mirror,
)

BLKID = commands.find("blkid")
BOOT_SECTOR = b"\xeb\x63".ljust(4096, b"\0") + SUPERBLOCK


def list_armed(root):
    return sorted(path.name for path in root.glob("dev/sd*") if b"sidelab_armed=yes" in path.read_bytes())


def read_entry(root):
    return (root / "boot/grub/custom.cfg").read_text()


@pytest.mark.parametrize("files", [RAID_BIOS, RAID_UEFI], ids=["BIOS", "ESP on RAID"])
def test_each_disk_gets_a_flag_that_lies_outside_its_arrays(host, files):
    root = host(files)
    arm(root)
    assert list_armed(root) == ["sda2", "sdb2"]
    assert {path.read_bytes()[4096:] for path in root.glob("dev/sd*")} == {SUPERBLOCK}
    assert not list(root.rglob("sidelab*.env"))
    serials = {(root / "dev" / name).read_bytes()[39:43][::-1].hex("-", 2).upper() for name in list_armed(root)}
    assert len(serials) == 2
    assert set(re.findall(r"--fs-uuid (\S+);", read_entry(root))) == serials


def test_linux_takes_the_flag_for_no_file_system(host):
    root = host(RAID_BIOS)
    arm(root)
    os.truncate(root / "dev/sda2", 4 << 20)
    nothing_found = 2
    assert subprocess.run([BLKID, "-p", root / "dev/sda2"], check=False).returncode == nothing_found


@pytest.mark.parametrize(
    "changes",
    [{"dev/sda2": BOOT_SECTOR}, {"sys/block/sda/sda2/holders/md2": None}, {"probed/sda2": "UUID=1\nTYPE=btrfs\n"}],
    ids=["not blank", "in no array of this host", "no member"],
)
def test_a_block_that_may_be_somebody_elses_is_never_written(host, changes):
    root = host(RAID_BIOS | changes)
    before = snapshot(root)
    arm(root)
    assert list_armed(root) == ["sda3", "sdb2"]
    one_shot.restore(False, root)
    assert snapshot(root) == before


def test_a_block_that_somebody_has_taken_since_is_not_erased(host):
    arm(host(RAID_BIOS))
    root = host({"dev/sda2": BOOT_SECTOR})
    one_shot.restore(False, root)
    assert ((root / "dev/sda2").read_bytes(), list_armed(root)) == (BOOT_SECTOR, [])


def test_a_flag_that_grub_has_cleared_is_set_again_and_erased(host):
    root = host(RAID_BIOS)
    before = snapshot(root)
    arm(root)
    host({"dev/sda2": (root / "dev/sda2").read_bytes().replace(b"=yes\n", b"=no\n#")})
    assert arm(root)
    assert list_armed(root) == ["sda2", "sdb2"]
    one_shot.restore(False, root)
    assert snapshot(root) == before


def test_a_disk_that_is_away_blocks_neither_the_restore_nor_a_run_after_its_return(host):
    root = host(RAID_BIOS)
    before = snapshot(root)
    arm(root)
    assert one_shot.restore(False, host({f"sys/class/block/md{n}/slaves/sdb{n}": None for n in (2, 3)}))
    assert (list_armed(root), one_shot.touched(root)) == (["sdb2"], False)
    host({name: content for name, content in RAID_BIOS.items() if "slaves" in name})
    assert one_shot.inspect(root)["leftovers"] == []
    arm(root)
    one_shot.restore(False, root)
    assert snapshot(root) == before


def test_btrfs_keeps_to_its_own_block_beside_an_array(host):
    root = host(SUSE | mirror(2) | partition(4, "0x83"))
    arm(root)
    assert list_armed(root) == []
    assert "next_entry=sidelab-trial" in (root / "boot/grub2/grubenv").read_text()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (RAID_BIOS | ALL_AT_THE_END, "have no EFI system partition .* no RAID member starts with 4 KiB"),
        (RAID_UEFI | ALL_AT_THE_END, "EFI system partition is on RAID, where GRUB would clear one mirror only"),
        (RAID_BIOS | {"sys/class/block/md2/md/degraded": "1"}, "md2 holds boot files and is degraded"),
        (RAID_UEFI | {"sys/class/block/md1/md/degraded": "1"}, "md1 holds boot files and is degraded"),
        (TWIN_ESPS | {"sys/class/block/md2/md/degraded": "1"}, "md2 holds boot files and is degraded"),
    ],
)
def test_a_host_without_a_safe_way_is_told_the_true_reason(host, files, cause):
    root = host(files)
    assert re.search(cause, hazards(root))
    before = snapshot(root)
    with raises("boot-hazard"):
        arm(root)
    assert snapshot(root) == before


def test_a_degraded_array_without_boot_files_is_no_hazard(host):
    assert hazards(host(RAID_BIOS | {"sys/class/block/md3/md/degraded": "1"})) == ""


def test_twin_esps_keep_one_flag_each_when_linux_swaps_their_names(host):
    root = host(TWIN_ESPS)
    arm(root)
    host(mounted(*ARRAYS, ("/twin", "vfat", "sdb1"), ("/boot/efi", "vfat", "sda1")))
    arm(root)
    flags = list(root.rglob("sidelab*.env"))
    assert {flag.parent for flag in flags} == {root / "twin", root / "boot/efi"}
    assert sorted(flag.name for flag in flags) == re.findall(r"--file '/(.*)'", read_entry(root))
    assert len({flag.name for flag in flags}) == len(flags)
    one_shot.restore(False, root)
    assert not list(root.rglob("sidelab*"))


@pytest.mark.parametrize(("stock", "attempt"), [(" panic=-1", ""), ("", "1")], ids=["without initrd", "with initrd"])
def test_ubuntus_trials_take_the_attempt_that_worked_for_stock_and_record_none(host, stock, attempt):
    root = host(UBUNTU | {"proc/cmdline": UBUNTU_LINE + stock})
    assert (hazards(root), one_shot.inspect(root)["not_default"]) == ("", None)
    # The second and third trials are armed from the boot of a config that has changed panic=.
    for own in ("panic=-1", "panic=5", "nosmt"):
        arm(root, remove=["panic"], add=[own, "sidelab.trial=1"])
        lines = [line.strip().replace("'", "") for line in read_entry(root).splitlines()]
        assert [line for line in lines if re.match("(set )?initrdfail", line)] == [f"set initrdfail={attempt}"]
        with_initrd, without = (line.removeprefix("linux ") for line in lines if line.startswith("linux"))
        host({"proc/cmdline": f"BOOT_IMAGE={with_initrd if attempt else without}"})
