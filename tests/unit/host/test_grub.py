"""Reading GRUB's files. The real tools write them in the Molecule scenarios."""

from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import detect, grub_entry, one_shot
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders.changes import Changes
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders.disks import Disks
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders.loader import Request
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from support.errors import raises
from support.hosts import write_tree
from support.loaders import block

CONFIG = (Path(__file__).parents[2] / "fixtures/grub.cfg").read_text()
RUNNING = 'BOOT_IMAGE=/boot/vmlinuz-6.1 root=UUID=1234 ro mitigations=auto console=tty0 console=ttyS0 "note=two words"'
RED_HAT_PASSWORD = 'if [ -n "${GRUB2_PASSWORD}" ]; then set superusers=root; password_pbkdf2 root ${GRUB2_PASSWORD}; fi'


def mounts(filesystem, options="rw"):
    return f"1 0 8:1 / / rw - ext4 /dev/sda1 rw\n2 1 9:0 / /boot {options} shared:1 - {filesystem} /dev/x rw"


def config(old, new):
    assert old in CONFIG
    return {"boot/grub/grub.cfg": CONFIG.replace(old, new, 1)}


def default_entry(root):
    return detect.loader(Disks(root)).default_entry()


def entry_text(root, remove, add):
    return grub_entry.text(default_entry(root), Request(remove, add), None, None)


@pytest.fixture
def host(tmp_path, monkeypatch):
    # Only its presence is checked here.
    (write_tree(tmp_path, {"bin/grub-editenv": ""}) / "bin/grub-editenv").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    usual = {
        "boot/grub/grub.cfg": CONFIG,
        "boot/grub/grubenv": block(),
        "proc/cmdline": RUNNING + " vt.handoff=7",
        "proc/self/mountinfo": mounts("ext4"),
    }
    return lambda changes=None: write_tree(tmp_path, usual | (changes or {}))


def test_a_restore_keeps_its_journal_until_a_missing_boot_partition_is_mounted_again(host):
    root = host({"etc/fstab": "/dev/md3 /boot ext4 nofail 0 0"})
    with one_shot.open_loader(root, writable=True) as (_, disks):
        Changes(disks, False).write(root / "boot/ours", b"text", 0o644)
    (root / "boot").rename(root / "away")
    host({"proc/self/mountinfo": mounts("ext4").splitlines()[0]})
    with raises("undo-failed", "/boot is in /etc/fstab"):
        one_shot.restore(False, root)
    (root / "away/ours").rename(host() / "boot/ours")
    assert (one_shot.restore(False, root), (root / "boot/ours").exists()) == (True, False)


def test_a_plain_host_has_nothing_against_it(host):
    found = one_shot.inspect(host())
    assert found == {
        "hazards": [],
        "not_default": None,
        "leftovers": [],
        "kernels": [],
        "fallback_options": ["panic=10"],
        "fixed_options": [],
        "unified_kernels": [],
    }


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"proc/self/mountinfo": mounts("btrfs")}, "on btrfs, where GRUB cannot clear"),
        ({"proc/self/mountinfo": mounts("zfs")}, "on zfs, where GRUB cannot clear"),
        ({"sys/dev/block/9:0/dm/uuid": "LVM-abc"}, "on LVM, where GRUB cannot clear"),
        ({"sys/dev/block/9:0/md/level": "raid1"}, "on software RAID, where GRUB cannot clear"),
        ({"proc/self/mountinfo": mounts("ext4", "ro")}, "read-only"),
        ({"boot/grub/grubenv": ""}, "missing or damaged"),
        ({"boot/grub/grubenv": block("next_entry=1>1")}, "already chosen '1>1'"),
        ({"boot/grub/grubenv": block("initrdfail=1")}, "last boot failed"),
        (config("   save_env next_entry\n", ""), "no code that clears"),
        (config("source", "# source"), "does not read custom.cfg"),
        (config("load_env", 'set superusers="root"'), "asks for a password"),
        ({"boot/grub/custom.cfg": "set superusers=root"}, "asks for a password"),
        ({"boot/grub/custom.cfg": RED_HAT_PASSWORD, "boot/grub/user.cfg": "GRUB2_PASSWORD=x"}, "asks for a password"),
        ({"boot/grub/grub.cfg": "menuentry Xen {\n${xen_loader} /xen.gz\n}\n" + CONFIG}, "such as Xen"),
        (config("load_env", "cryptomount -u 12"), "disk passphrase"),
        (config("load_env", "set check_signatures=enforce"), "signed files"),
        (config("timeout=5", "timeout=-1"), "waits for a key"),
        (
            config("timeout=30", "timeout=-1") | {"boot/grub/grubenv": block("recordfail=1")},
            "waits for a key",
        ),
        (config('default="0"', 'default="Windows"'), "'Windows' does not load Linux"),
        (config('default="0"', 'default="1"'), "does not load Linux"),
        (config("chainloader +1\n}", ""), "braces do not match"),
        ({"etc/default/kexec": "LOAD_KEXEC=true"}, "kexec past GRUB"),
        ({"sys/kernel/kexec_loaded": "1"}, "kexec -u"),
        ({"proc/cmdline": "root=/dev/sda1 initrd=/initrd"}, "boot loader is unknown"),
        ({"etc/crypttab": "data /dev/sdb none luks"}, "data asks for a passphrase"),
    ],
)
def test_a_hazard_is_found_in_the_survey_and_again_before_arming(host, changes, cause):
    root = host(changes)
    (hazard,) = one_shot.inspect(root)["hazards"]
    assert cause in hazard["message"]
    before = sorted(root.rglob("*"))
    with pytest.raises(HostError, match=cause):
        one_shot.arm([], ["nosmt"], unlocks_itself=False, dry_run=False, root=root)
    assert sorted(root.rglob("*")) == before


@pytest.mark.parametrize(
    "changes",
    [
        config("timeout=30", "timeout=-1"),
        {"boot/grub/grub.cfg": "set superusers=root\n" + CONFIG.replace("--class os", "--unrestricted")},
        {"boot/grub/custom.cfg": RED_HAT_PASSWORD},
        {"boot/grub/grubenv": block("next_entry=")},
        {"sys/dev/block/8:1/dm/uuid": "LVM-root-only"},
    ],
)
def test_what_only_looks_like_a_hazard_is_none(host, changes):
    assert one_shot.inspect(host(changes))["hazards"] == []


@pytest.mark.parametrize(
    ("default", "saved", "title"),
    [
        ("1>1", "", "Linux 5.10"),
        ("advanced-1234>5.10-advanced", "", "Linux 5.10"),
        ("${saved_entry}", "Advanced options>Linux 6.1", "Linux 6.1"),
        ("${saved_entry}", "", "Linux"),
        ("gone", "", "Linux"),
    ],
)
def test_the_default_entry_is_the_one_that_grub_would_boot(host, default, saved, title):
    root = host(config('default="0"', f'default="{default}"') | {"boot/grub/grubenv": block(f"saved_entry={saved}")})
    assert default_entry(root).title == title


@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        (config("vmlinuz-6.1", "vmlinuz-6.12"), "loads vmlinuz-6.12 while the host runs vmlinuz-6.1"),
        (config(" ro ", " ro nosmt "), "adds nosmt"),
        ({"proc/cmdline": RUNNING.replace(" ro ", " ro nopti ")}, "lacks nopti"),
    ],
)
def test_a_default_entry_that_would_boot_something_else_is_named(host, changes, difference):
    assert difference in one_shot.inspect(host(changes))["not_default"]


def test_the_trial_entry_is_the_default_one_with_our_options(host):
    lines = entry_text(host(), ["mitigations"], ["mds=off", 'x="a $b"']).replace("\t", "").splitlines()
    linux = "linux /boot/vmlinuz-6.1 root=UUID=1234 ro console=tty0 console=ttyS0"
    assert lines[-5:] == [
        f"""{linux} note="two words" $vt_handoff 'mds=off' 'x=a $b' 'sidelab.added=2'""",
        "initrd /boot/initrd.img-6.1",
        "boot",
        "reboot",
        "}",
    ]
    assert not {"savedefault", "recordfail"} & set(lines)


def test_every_linux_line_of_ubuntus_initrdless_entry_is_edited(host):
    both = 'if [ "${initrdfail}" = 1 ]; then linux /k ro; else linux /k panic=-1; fi #'
    text = entry_text(host(config("linux\t", both)), [], ["nosmt"])
    assert "linux /k ro 'nosmt'" in text
    assert "linux /k panic=-1 'nosmt'" in text


def test_a_dry_run_writes_nothing(host):
    root = host()
    before = sorted(root.rglob("*"))
    assert one_shot.arm([], ["nosmt"], unlocks_itself=False, dry_run=True, root=root)
    assert sorted(root.rglob("*")) == before


@pytest.mark.parametrize(
    ("line", "added"),
    [("ro", ["panic=10"]), ("panic=0", ["panic=10"]), ("panic=-1", []), ("panic=0 panic=5", [])],
)
def test_a_panic_always_reboots(tmp_path, line, added):
    assert one_shot.fallback_options(line.split(), tmp_path) == added


def test_dracut_is_told_to_reboot_too(tmp_path):
    assert "rd.emergency=reboot" in one_shot.fallback_options([], write_tree(tmp_path, {"usr/bin/dracut": ""}))


def test_a_kernel_installed_during_a_run_is_not_booted_by_a_trial(host):
    root = host(config("vmlinuz-6.1", "vmlinuz-6.12"))
    with pytest.raises(HostError, match=r"now loads vmlinuz-6\.12"):
        one_shot.arm([], ["nosmt"], unlocks_itself=False, dry_run=True, root=root)
