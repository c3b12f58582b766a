"""A kernel or initramfs update during a trial must not make the trial's options permanent."""

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import one_shot
from support.layouts import DEBIAN, ESP_FS, RED_HAT, ROOT_FS, SYSTEMD_BOOT
from support.loaders import arm, hazards, mounted, snapshot

OPTIONS_FILE = "etc/kernel/cmdline"
IN_TRIAL = {"proc/cmdline": "BOOT_IMAGE=/vmlinuz root=/dev/x ro mitigations=off sidelab.trial=1"}


def options_of_a_new_entry(root):
    """The first of these files that exists counts, as in systemd's 90-loaderentry.install."""
    paths = (root / name for name in (OPTIONS_FILE, "usr/lib/kernel/cmdline", "proc/cmdline"))
    return next(path for path in paths if path.is_file()).read_text().strip()


@pytest.mark.parametrize(
    ("files", "stock"), [(SYSTEMD_BOOT, "root=/dev/x ro"), (RED_HAT, "root=/dev/x ro skew_tick=1 nospectre_v1")]
)
def test_an_update_in_a_trial_finds_the_stock_options_and_restore_removes_them(host, files, stock):
    root = host(files)
    before = snapshot(root)
    arm(root, remove=["nospectre_v1"], add=["mitigations=off"])
    arm(host(IN_TRIAL))
    assert options_of_a_new_entry(root) == stock
    assert (root / OPTIONS_FILE).stat().st_mode & 0o077 == 0
    one_shot.restore(False, host({"proc/cmdline": files["proc/cmdline"]}))
    assert snapshot(root) == before


@pytest.mark.parametrize("files", [SYSTEMD_BOOT | {"usr/lib/kernel/cmdline": "own"}, DEBIAN])
def test_a_host_whose_updates_do_not_copy_the_running_options_gets_no_file(host, files):
    root = host(files)
    arm(root)
    assert not (root / OPTIONS_FILE).exists()


@pytest.mark.parametrize("written_in_the_run", [False, True])
def test_somebody_elses_file_is_kept(host, written_in_the_run):
    root = host(SYSTEMD_BOOT if written_in_the_run else SYSTEMD_BOOT | {OPTIONS_FILE: "own"})
    arm(root)
    if written_in_the_run:
        host({OPTIONS_FILE: "own"})
    one_shot.restore(False, root)
    assert options_of_a_new_entry(root) == "own"


def test_a_read_only_etc_is_refused_until_the_host_has_its_own_file(host):
    mounts = mounted(ROOT_FS, ESP_FS, ("/sys", "sysfs", "none"))
    read_only = {name: text.replace("/ / rw", "/ / ro") for name, text in mounts.items()}
    assert f"Put the host's own options in /{OPTIONS_FILE}" in hazards(host(SYSTEMD_BOOT | read_only))
    assert hazards(host({OPTIONS_FILE: "root=/dev/x ro"})) == ""
