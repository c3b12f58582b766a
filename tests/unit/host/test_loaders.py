"""What holds for every boot loader, and what is particular to each layout."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import bls, disks, efi, one_shot
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from hypothesis import given, settings
from hypothesis import strategies as st
from support import layouts
from support.errors import raises
from support.layouts import BOOT_ON_LVM, DEBIAN, PROXMOX_GRUB, RED_HAT, RED_HAT_8_UEFI, SUSE, SYSTEMD_BOOT
from support.loaders import (
    CPIO,
    NEW,
    OLD,
    arm,
    block,
    hazards,
    kernel_image,
    kernels,
    mounted,
    partition,
    snapshot,
    variable,
)
from support.raid_layouts import RAID_BIOS, RAID_UEFI, TWIN_ESPS

SYSTEMD_ENTRY = "boot/efi/loader/entries/-sidelab-trial.conf"
OLD_ENTRY = f"boot/efi/loader/entries/id-{OLD}.conf"
LOADER_CONF = "boot/efi/loader/loader.conf"
# Each layout, the file that gets the entry, and the initrds of the newer kernel.
LAYOUTS = {
    "debian": (DEBIAN, "boot/grub/custom.cfg", f"/boot/intel-ucode.img /boot/initrd.img-{NEW}"),
    "boot on LVM": (BOOT_ON_LVM, "boot/grub/custom.cfg", f"/boot/intel-ucode.img /boot/initrd.img-{NEW}"),
    "boot on RAID": (RAID_BIOS, "boot/grub/custom.cfg", f"/intel-ucode.img /initrd.img-{NEW}"),
    "ESP on RAID": (RAID_UEFI, "boot/grub/custom.cfg", f"/intel-ucode.img /initrd.img-{NEW}"),
    "twin ESPs": (TWIN_ESPS, "boot/grub/custom.cfg", f"/intel-ucode.img /initrd.img-{NEW}"),
    "proxmox": (PROXMOX_GRUB, "two/grub/custom.cfg", f"/intel-ucode.img /initrd.img-{NEW}"),
    "red hat": (RED_HAT, "boot/grub2/custom.cfg", f"/initramfs-{NEW}.img"),
    "red hat 8, UEFI": (RED_HAT_8_UEFI, "boot/efi/EFI/redhat/custom.cfg", f"/initramfs-{NEW}.img"),
    "suse": (SUSE, "boot/grub2/custom.cfg", f"/boot/initrd-{NEW}"),
    "systemd-boot": (SYSTEMD_BOOT, SYSTEMD_ENTRY, f"/k/initrd.img-{NEW}"),
}
every_layout = pytest.mark.parametrize(("files", "entry", "initrds"), LAYOUTS.values(), ids=LAYOUTS)
IN_TRIAL = {"proc/cmdline": f"BOOT_IMAGE=/vmlinuz-{NEW} sidelab.trial=1", "proc/sys/kernel/osrelease": NEW}


def words_after(command, path):
    lines = (line.replace("'", "").split() for line in path.read_text().splitlines())
    return [word for line in lines if line and line[0].removesuffix("efi") == command for word in line[1:]]


@every_layout
def test_a_sound_host_offers_its_kernels(host, files, entry, initrds):
    found = one_shot.inspect(host(files))
    assert (found["hazards"], found["not_default"], found["leftovers"]) == ([], None, [])
    assert found["kernels"] == [OLD, NEW]


@every_layout
def test_another_kernel_gets_its_own_initrds_after_the_early_one_and_the_default_options(host, files, entry, initrds):
    root = host(files)
    arm(root, kernel=NEW, early=True)
    image, *options = words_after("linux", root / entry) + words_after("options", root / entry)
    assert image.endswith(f"/vmlinuz-{NEW}")
    assert {"root=/dev/x", "ro", "nosmt", "panic=10"} <= set(options)
    assert "single" not in options
    early, *others = words_after("initrd", root / entry)
    assert (Path(early).name, others) == ("sidelab-early.cpio", initrds.split())
    assert {copy.read_bytes() for copy in root.rglob("sidelab-early.cpio")} == {CPIO + b"\0"}


@every_layout
def test_arming_changes_nothing_twice_and_restoring_leaves_every_byte(host, files, entry, initrds):
    root = host(files)
    before = snapshot(root)
    assert arm(root, kernel=NEW, early=True, dry_run=True)
    assert snapshot(root) == before
    assert [arm(root, kernel=NEW, early=True) for _ in range(2)] == [True, False]
    armed = one_shot.inspect(root)
    assert (armed["hazards"], armed["not_default"]) == ([], None)
    assert len(armed["leftovers"]) >= 4
    assert [one_shot.restore(False, root) for _ in range(2)] == [True, False]
    assert snapshot(root) == before


@every_layout
def test_a_trial_under_another_kernel_can_arm_the_next_one(host, files, entry, initrds):
    root = host(files)
    arm(root, kernel=NEW, early=True)
    arm(host(IN_TRIAL))
    assert one_shot.inspect(root)["not_default"] is None
    assert words_after("linux", root / entry)[0].endswith(OLD)
    assert "sidelab-early" not in (root / entry).read_text()
    assert not list(root.rglob("sidelab-early.cpio"))


@pytest.mark.parametrize(
    ("files", "update"),
    [
        (RED_HAT, {"boot/grub2/grubenv": block(f"saved_entry=id-{NEW}")}),
        (SYSTEMD_BOOT, {LOADER_CONF: "default id-*"}),
    ],
)
def test_a_default_that_changes_during_a_trial_is_noticed_even_if_the_trial_runs_it(host, files, update):
    arm(host(files), kernel=NEW)
    with pytest.raises(HostError, match=f"now loads .*{NEW} in place of .*{OLD}"):
        arm(host(IN_TRIAL | update))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({f"boot/config-{NEW}": 'CONFIG_EXTRA_FIRMWARE="intel-ucode/06-3a-09"'}, "microcode built in"),
        ({f"boot/initrd.img-{NEW}": None}, f"cannot boot the kernel {NEW}. It has: {OLD}$"),
        ({f"boot/vmlinuz-{NEW}": kernel_image("6.12.4")}, "cannot boot the kernel"),
    ],
)
def test_a_request_that_cannot_be_met_changes_nothing(host, changes, cause):
    root = host(DEBIAN | changes)
    before = snapshot(root)
    with pytest.raises(HostError, match=cause):
        arm(root, kernel=NEW, early=True)
    assert snapshot(root) == before


@pytest.mark.parametrize(("content", "code"), [(None, "not-a-file"), (b"\x1f\x8b\x08", "not-a-cpio")])
def test_an_unusable_early_initrd_changes_nothing(host, content, code):
    root = host(DEBIAN | {"early.cpio": content})
    before = snapshot(root)
    with raises(code, "early.cpio"):
        arm(root, kernel=NEW, early=True)
    assert snapshot(root) == before


def test_a_disk_key_sealed_to_the_kernel_allows_other_options_but_no_other_kernel(host):
    dump = json.dumps({"tokens": {"0": {"type": "systemd-tpm2", "tpm2-pcrs": [4, 7]}}})
    root = host(
        DEBIAN | {"etc/crypttab": "root UUID=1 none tpm2-device=auto", "bin/cryptsetup": f"#!/bin/sh\necho '{dump}'"}
    )
    found = one_shot.inspect(root)
    assert found["hazards"] == []
    assert "register 4" in found["against_other_kernels"]
    assert arm(root, kernel=OLD)
    with pytest.raises(HostError, match="register 4"):
        arm(root, kernel=NEW)


def test_an_early_initrd_is_read_from_the_device_that_the_kernel_is(host):
    config = "set root=hd9\nsearch --set=root x\n" + layouts.debian_config("($root)/@/boot")
    root = host(DEBIAN | {"boot/grub/grub.cfg": config})
    arm(root, early=True)
    first, second, _ = words_after("initrd", root / "boot/grub/custom.cfg")
    assert (first, second) == ("($root)/@/boot/sidelab-early.cpio", "($root)/@/boot/intel-ucode.img")


def test_an_early_initrd_is_not_copied_to_a_full_partition(host, monkeypatch):
    root = host(DEBIAN)
    usage = shutil.disk_usage(root)._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with raises("disk-full", "/boot", "4 KiB"):
        arm(root, early=True)
    assert not one_shot.touched(root)


def test_each_branch_of_an_entry_gets_the_early_initrd_with_or_without_one_of_its_own(host):
    linux = f"linux /boot/vmlinuz-{OLD}"
    branches = f"if [ $x ]; then {linux} a; initrd /boot/own; else {linux} b; fi"
    config = f"save_env next_entry; menuentry x {{ {branches}; }}; source custom.cfg"
    root = host(DEBIAN | {"boot/grub/grub.cfg": config})
    arm(root, early=True)
    early = "/boot/sidelab-early.cpio"
    assert words_after("initrd", root / "boot/grub/custom.cfg") == [early, "/boot/own", early]


def test_options_in_red_hats_variables_can_be_dropped_and_its_early_initrd_comes_second(host):
    environment = block(*layouts.RED_HAT_ENVIRONMENT, "early_initrd=ucode.img")
    root = host(RED_HAT | {"boot/grub2/grubenv": environment, "boot/ucode.img": ""})
    entries = snapshot(root / "boot/loader")
    arm(root, remove=["nospectre_v1"], early=True)
    custom = root / "boot/grub2/custom.cfg"
    assert words_after("linux", custom)[1:] == ["root=/dev/x", "ro", "skew_tick=1", "nosmt", "panic=10"]
    assert words_after("initrd", custom) == ["/sidelab-early.cpio", "/ucode.img", f"/initramfs-{OLD}.img"]
    assert snapshot(root / "boot/loader") == entries


def test_tuneds_variable_in_a_plain_entry_can_be_dropped_too(host):
    config = 'set tuned_params="nopti a=b"\n' + DEBIAN["boot/grub/grub.cfg"].replace(" ro\n", " $tuned_params\n")
    root = host(DEBIAN | {"boot/grub/grub.cfg": config})
    arm(root, remove=["nopti"])
    assert words_after("linux", root / "boot/grub/custom.cfg")[2:] == ["a=b", "nosmt", "panic=10"]


def started(folder):
    option = f"\1\0x\0\\EFI\\{folder}\\shimx64.efi".encode("utf-16-le")
    return variable("BootCurrent", b"\x0a\0", efi.FIRMWARE) | variable("Boot000A", option, efi.FIRMWARE)


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        (RED_HAT_8_UEFI | {"sys/firmware/efi/fw_platform_size": None}, "boot/grub2"),
        (RED_HAT_8_UEFI | {"boot/efi/EFI/alma/grub.cfg": "set prefix=($dev)/grub2"} | started("Alma"), "boot/grub2"),
        (
            RED_HAT_8_UEFI | {"boot/efi/EFI/centos/grub.cfg": layouts.RED_HAT_CONFIG} | started("redhat"),
            "boot/efi/EFI/redhat",
        ),
        (RED_HAT | {"boot/grub/grub.cfg": layouts.debian_config("/boot")}, "boot/grub2"),
        (DEBIAN | {"boot/grub2/grub.cfg": "menuentry 'broken {"}, "boot/grub"),
        (
            PROXMOX_GRUB | {"proc/cmdline": DEBIAN["proc/cmdline"]} | mounted(layouts.ROOT_FS, *layouts.TWO_ESPS),
            "boot/grub",
        ),
    ],
    ids=["BIOS", "stub", "two vendors", "stale grub", "stale grub2", "stale ESPs"],
)
def test_the_entry_goes_to_the_grub_that_booted_the_host(host, files, entry):
    root = host(files)
    arm(root)
    assert list(root.rglob("custom.cfg")) == [root / entry / "custom.cfg"]


@pytest.mark.parametrize(("files", "esps"), [(BOOT_ON_LVM, ["boot/efi"]), (PROXMOX_GRUB, ["one", "two"])])
def test_a_flag_on_each_esp_serves_where_grubenv_cannot(host, files, esps):
    root = host(files)
    arm(root)
    flags = sorted(root.rglob("sidelab*.env"))
    assert [flag.parent for flag in flags] == [root / esp for esp in esps]
    assert all(f"'/{flag.name}'" in custom.read_text() for custom in root.rglob("custom.cfg") for flag in flags)
    assert {path.read_text() for path in root.rglob("grubenv")} == {block()}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (BOOT_ON_LVM | partition(2, "data") | partition(5, disk="zd0p"), "on LVM, where GRUB cannot clear"),
        (SUSE | {"boot/grub2/grubenv": block()}, "on btrfs, where GRUB cannot clear"),
        (RED_HAT | {"boot/grub2/grubenv": block("boot_counter=2")}, "counting boots"),
        (PROXMOX_GRUB | {"etc/kernel/next-boot-pin": NEW}, "unpin --next-boot"),
        (PROXMOX_GRUB | {"two/grub/grub.cfg": "set default=1\n" + layouts.debian_config("")}, "different default"),
        (SYSTEMD_BOOT | variable("LoaderEntryOneShot", "other.conf"), "already chosen 'other.conf'"),
        (SYSTEMD_BOOT | {LOADER_CONF: "timeout menu-force"}, "waits for a key"),
        (SYSTEMD_BOOT | {LOADER_CONF: "default auto-windows"}, "does not load Linux"),
        (SYSTEMD_BOOT | {LOADER_CONF: ""} | variable("LoaderInfo", "systemd-boot 247"), "no default set"),
        (SYSTEMD_BOOT | {LOADER_CONF: "default *"} | variable("LoaderInfo", "systemd-boot 247"), "would match"),
        (SYSTEMD_BOOT | variable("LoaderDevicePartUUID", "gone"), "is not there"),
        (DEBIAN | variable("LoaderInfo", "Limine 8") | {"proc/cmdline": "ro"}, "is Limine"),
    ],
)
def test_a_host_that_cannot_boot_once_safely_is_refused(host, files, cause):
    root = host(files)
    assert cause in hazards(root)
    before = snapshot(root)
    with pytest.raises(HostError, match=cause):
        arm(root)
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("files", "default"),
    [
        (RED_HAT | {"boot/grub2/grubenv": block("saved_entry=gone", "kernelopts=root=/dev/x ro")}, NEW),
        (RED_HAT | {"boot/grub2/grubenv": block("saved_entry=1", "kernelopts=root=/dev/x ro")}, OLD),
        (SYSTEMD_BOOT | {LOADER_CONF: ""}, NEW),
        (SYSTEMD_BOOT | {LOADER_CONF: ""} | {OLD_ENTRY: SYSTEMD_BOOT[OLD_ENTRY] + "sort-key a"}, OLD),
        (SYSTEMD_BOOT | {LOADER_CONF: "", f"boot/efi/k/vmlinuz-{NEW}": None}, OLD),
        (SYSTEMD_BOOT | variable("LoaderEntryDefault", f"ID-{NEW}.conf"), NEW),
        (SYSTEMD_BOOT | {LOADER_CONF: "default @saved"} | variable("LoaderEntryLastBooted", f"id-{OLD}.conf"), OLD),
    ],
)
def test_the_default_is_the_one_that_the_loader_would_choose(host, files, default):
    difference = one_shot.inspect(host(files))["not_default"]
    assert difference is None if default == OLD else f"{NEW} while the host runs" in difference


@pytest.mark.parametrize(
    ("changes", "offered"),
    [
        ({f"boot/efi/k/vmlinuz-{NEW}": kernel_image(NEW)[:-1]}, [OLD]),
        (
            variable("SecureBoot", b"\1", efi.FIRMWARE) | {f"boot/efi/k/vmlinuz-{OLD}": kernel_image(OLD, signed=True)},
            [OLD],
        ),
    ],
    ids=["cut short", "unsigned"],
)
def test_systemd_boot_is_offered_no_kernel_that_it_could_not_start(host, changes, offered):
    assert one_shot.inspect(host(SYSTEMD_BOOT | changes))["kernels"] == offered


def test_systemd_boots_entry_lies_on_its_kernels_partition(host):
    extended = {
        **partition(3, disks.XBOOTLDR[0]),
        **mounted(layouts.ROOT_FS, ("/boot", "vfat", "sda3"), layouts.ESP_FS),
        **kernels("boot/k"),
        f"boot/efi/loader/entries/id-{NEW}.conf": None,
        "boot/loader/entries/new.conf": f"linux /k/vmlinuz-{NEW}\noptions initrd=\\k\\initrd.img-{NEW}",
    }
    root = host(SYSTEMD_BOOT | extended)
    arm(root)
    arm(root, kernel=NEW, early=True)
    (entry,) = root.rglob("-sidelab-trial.conf")
    assert entry.parent == root / "boot/loader/entries"
    assert words_after("initrd", entry) == ["/sidelab-early.cpio", f"/k/initrd.img-{NEW}"]


def test_an_option_cannot_add_a_line_to_systemd_boots_entry(host):
    with raises("line-break"):
        arm(host(SYSTEMD_BOOT), add=["a\nlinux /other"])


def test_a_journal_of_the_first_release_is_undone(host):
    root = host(DEBIAN)
    before = snapshot(root)
    steps = {"grub_drop_file": "boot/grub/custom.cfg", "grub_unset_flag": "boot/grub/grubenv"}
    journal = {"format": 1, "undo": [{"action": action, "path": str(root / path)} for action, path in steps.items()]}
    left = {
        "var/lib/sidelab/journal.json": json.dumps(journal),
        "boot/grub/custom.cfg": "\n### BEGIN sidelab ###\nmenuentry x { }\n### END sidelab ###\n",
        "boot/grub/grubenv": block("next_entry="),
    }
    assert one_shot.restore(False, host(left))
    assert snapshot(root) == before


def test_a_lost_disk_does_not_leave_the_others_armed(host):
    root = host(DEBIAN)
    arm(root)
    path = root / "var/lib/sidelab/journal.json"
    journal = json.loads(path.read_text())
    journal["undo"].append({"action": "drop_file", "path": "sidelab.env", "volume": "DEAD-0000"})
    path.write_text(json.dumps(journal))
    with pytest.raises(HostError, match="DEAD-0000"):
        one_shot.restore(False, root)
    assert one_shot.inspect(root)["leftovers"] == ["/var/lib/sidelab/journal.json"]


def test_versions_sort_as_the_specification_says():
    ordered = ["122.1", "123~rc1-1", "123", "123-a", "123-a.1", "123-1", "123-1.1", "123^post1", "123.a-1", "123.1-1"]
    assert all(bls.make_sort_key(lower) < bls.make_sort_key(higher) for lower, higher in pairwise(ordered))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.dictionaries(st.sampled_from(["title", "linux", "options"]), st.from_regex(r"[!-~]+( [!-~]+)*", fullmatch=True)),
    st.sampled_from([" ", "\t", "   "]),
    st.sampled_from(["\n", "\r\n", " \n\n# note\n"]),
)
def test_an_entry_file_reads_the_same_however_it_is_spaced(tmp_path_factory, fields, gap, ending):
    path = tmp_path_factory.mktemp("entry") / "a.conf"
    path.write_text("".join(f"{key}{gap}{value}{ending}" for key, value in fields.items()))
    assert dict(bls.parse(path).lines) == fields
