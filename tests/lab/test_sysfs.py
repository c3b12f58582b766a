"""Run-time switches on a real kernel."""

import os
import signal

import pytest
from support import guests
from support.guests import NAME, QUICK
from support.rack import RESTORE, await_true, statuses, workload

pytestmark = pytest.mark.slow

READ = "echo $(nproc) $(cat /proc/sys/kernel/unprivileged_bpf_disabled /sys/kernel/mm/transparent_hugepage/enabled)"
NO_SMT = {"name": "No SMT", "sysfs": {"smt/control": False, "transparent_hugepage/enabled": "never"}}
UNASKED = {**QUICK, "reboot_ok": False}


@pytest.fixture(scope="module")
def guest():
    with guests.running() as running:
        yield running


def test_smt_is_switched_with_no_reboot_and_comes_back(project, guest):
    found = guest.fingerprint(), guest.boot_id(), guest.run(READ).stdout
    noting = workload(f"{READ} >>/var/tmp/seen")
    done = project.play(
        guest.hosts, **{**UNASKED, "rounds": 2, "workloads": noting}, matrix=[{"name": "Stock"}, NO_SMT]
    )
    assert (done.returncode, statuses(project), project.report()["gaps"]) == (0, {NAME: "stock"}, []), done.stdout
    seen = sorted(guest.run("cat /var/tmp/seen; rm /var/tmp/seen").stdout.splitlines())
    assert seen == [*["1 2 always madvise [never]"] * 2, *[found[2].strip()] * 2]
    assert (guest.fingerprint(), guest.boot_id(), guest.run(READ).stdout) == found


def test_a_switch_that_weakens_the_host_is_set_only_in_a_trial_boot_without_production(project, guest):
    unit = b"[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=lab.target\n"
    guest.run("cat >/etc/systemd/system/shop.service && systemctl enable --now shop", unit)
    found = guest.fingerprint(), guest.run(READ).stdout
    matrix = [{"name": "eBPF for all", "sysfs": {"kernel.unprivileged_bpf_disabled": 0}}]
    asserting = workload("! systemctl is-active shop && grep -x 0 /proc/sys/kernel/unprivileged_bpf_disabled")
    refused = project.play(guest.hosts, **{**UNASKED, "workloads": asserting}, matrix=matrix)
    assert "Set sidelab_reboot_ok: true" in refused.stdout
    done = project.play(guest.hosts, **{**QUICK, "workloads": asserting}, matrix=matrix)
    assert (done.returncode, statuses(project), project.report()["gaps"]) == (0, {NAME: "stock"}, []), done.stdout
    assert (guest.fingerprint(), guest.run(READ).stdout) == found
    guest.run("systemctl is-active shop")


def test_the_watchdog_puts_switches_back_when_the_controller_dies(project, guest):
    found = guest.fingerprint(), guest.boot_id(), guest.run(READ).stdout
    waiting = workload("touch /var/tmp/began; sleep 5")
    with project.start(guest.hosts, **{**UNASKED, "workloads": waiting}, matrix=[NO_SMT], lease="30s") as process:
        await_true(lambda: not guest.run("rm /var/tmp/began", check=False).returncode, 300)
        os.killpg(process.pid, signal.SIGKILL)
    assert guest.run(READ).stdout != found[2]
    await_true(lambda: guest.run(READ).stdout == found[2], 300)
    assert project.play(guest.hosts, playbook=RESTORE, **UNASKED).returncode == 0
    assert (guest.fingerprint(), guest.boot_id(), guest.run(READ).stdout) == found
