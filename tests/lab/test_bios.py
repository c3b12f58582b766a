"""BIOS versions and settings through run-matrix.yml, on an emulated guest whose BMC really changes it."""

import base64
import os
import signal
import time

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import bmc
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.client import Client
from support import guests
from support.guests import QUICK
from support.project import find_leaks
from support.rack import RESTORE

from lab import ssh
from lab.bmc import resources

pytestmark = pytest.mark.slow


def test_three_versions_with_a_rollback_and_a_reset_end_in_stock_and_show_no_password(project):
    matrix = [
        {"name": "Found"},
        {"name": "Older", "bios": {"version": "A13"}},
        {"name": "Newer, no SMT", "bios": {"version": "A15", "settings": {"smt": False}}},
    ]
    with guests.running(quirks="jobs") as guest:
        before = guest.fingerprint()
        settings = {**QUICK, "matrix": matrix, "bmc": guest.bmc, "bios_images": guest.images}
        done = project.play(guest.hosts, "-vvv", flash_ok=True, **settings)
        assert done.returncode == 0, done.stdout[-5000:]
        assert "3 BIOS flashes" in done.stdout
        assert guest.firmware.flashed == ["A13", "A15", "A14"]
        assert guest.fingerprint() == before

    trials = project.parse_trials("guest")
    seen = [(t["before"]["bios_version"], t["before"]["microcode"], t["before"]["online_cpus"]) for t in trials]
    assert seen == [("A14", ["0x1b"], 2), ("A13", ["0x15"], 2), ("A15", ["0x21"], 1), ("A14", ["0x1b"], 2)]
    # A15 has reset them all, and only the one that was asked for still differs from the originals.
    assert trials[2]["bios"]["settings"] == {"LogicalProc": "Disabled"}
    report = (project.run_dir / "report.md").read_text()
    assert "not shuffled" in report
    assert "When the first block came back at the end, syscall was" in report

    password, login = guest.bmc["password"], f"{guest.bmc['username']}:{guest.bmc['password']}"
    for secret in (password, base64.b64encode(login.encode()).decode()):
        assert find_leaks(project.path / "reports", secret) == []
        assert secret not in done.stdout


def test_a_run_killed_after_a_bios_change_is_put_right_by_restore(project):
    matrix = [{"name": "Newer, no SMT", "cmdline": "nopti", "bios": {"version": "A15", "settings": {"smt": False}}}]
    with guests.running() as guest:
        before = guest.fingerprint()
        settings = {**QUICK, "matrix": matrix, "bmc": guest.bmc, "bios_images": guest.images, "flash_ok": True}
        with project.start(guest.hosts, **settings) as run:
            while "sidelab.trial" not in guest.run("cat /proc/cmdline", check=False).stdout:
                assert run.poll() is None, run.stdout.read()
                time.sleep(2)
            os.killpg(run.pid, signal.SIGKILL)
        assert (guest.firmware.version, guest.run("nproc").stdout) == ("A15", "1\n")

        # A reset leaves the trial's entry, but not its BIOS.
        session = Client(bmc.parse(guest.bmc, guest.folder), 10)
        for button, state in (("ForceOff", "Off"), ("On", "On")):
            assert session.request("POST", resources.RESET, {"ResetType": button}).status == 204
            assert session.get(resources.SYSTEM)["PowerState"] == state
        ssh.wait_until_up(guest.config, guests.NAME)
        assert guest.run("nproc; grep -c sidelab /proc/cmdline", check=False).stdout == "1\n0\n"

        for _ in range(2):
            done = project.play(guest.hosts, playbook=RESTORE, bmc=guest.bmc, **QUICK)
            assert done.returncode == 0, done.stdout
        assert guest.fingerprint() == before
        assert guest.firmware.flashed == ["A15", "A14"]
        assert list((project.path / "reports/.bios").iterdir()) == []
