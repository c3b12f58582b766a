"""The workload `vm` on real KVM, inside an emulated host that boots once."""

import os

import pytest
from support.boxes import Boxes
from support.rack import await_true, statuses

from lab import site

pytestmark = pytest.mark.slow

NAME = "hypervisor"
VM = {"name": "vm", "cpus": 1, "memory_mib": 384, "seconds": 0.2, "workloads": ["syscall"], "optional": False}
SETTINGS = {"rounds": 1, "settle": 0, "work_dir": None}
# Its kernel finds no root, and waits.
START_TENANT = """qemu-system-x86_64 -name tenant -accel kvm -cpu host -m 192 -nodefaults -display none -daemonize \
-pidfile /tmp/tenant.pid -serial file:/tmp/tenant.log -kernel /vmlinuz -append 'console=ttyS0 root=/dev/vda rootwait'"""


@pytest.fixture(scope="module")
def lab():
    with site.running(f"pytest-kvm-{os.getpid()}", [f"{NAME}:kvm"]) as config:
        yield Boxes(config)


@pytest.fixture
def hosts(lab):
    return lab.host(NAME, ansible_python_interpreter="/usr/bin/python3", ansible_ssh_timeout=60)


def test_a_guest_runs_under_two_configs_and_its_timings_are_called_emulated(project, lab, hosts):
    matrix = [{"name": "Stock"}, {"name": "Small pages", "sysfs": {"transparent_hugepage/enabled": "never"}}]
    done = project.play(hosts, matrix=matrix, workloads=[VM], **SETTINGS)
    assert (done.returncode, statuses(project), project.report()["gaps"]) == (0, {NAME: "stock"}, []), done.stdout
    report = project.report()
    for config in ("Stock", "Small pages"):
        values = {(row["workload"], row["metric"]): row["value"] for row in report["rows"] if row["config"] == config}
        exits = values["vm", "exit to QEMU"], values["vm", "exit to KVM"]
        assert min(exits) > values["vm syscall", "time per call, fastest batch"] > 0
        assert values["vm", "boot time"] > 0
    assert {
        (each["config"], each["workload"]) for each in report["inside"] if each["vulnerabilities"]["spectre_v2"]
    } == {(config["name"], workload) for config in matrix for workload in ("vm", "vm syscall")}
    assert {row["machine"] for row in report["rows"]} == {"emulated"}
    assert f"Emulated: {NAME}." in done.stdout
    page = (project.run_dir / "report.html").read_text()
    assert "Emulated machine" in page
    assert "in the guest of vm" in page
    assert lab.run(NAME, "pgrep qemu; ls -d /var/tmp/sidelab-*", check=False) == b""


def test_a_running_guest_blocks_a_plan_that_reboots(project, lab, hosts):
    rebooting = {"matrix": "on_off", "reboot_ok": True, "workloads": [VM], **SETTINGS}
    lab.run(NAME, START_TENANT)
    try:
        await_true(lambda: b"Waiting for root device" in lab.run(NAME, "sleep 2; cat /tmp/tenant.log"), 300)
        assert b"Hypervisor detected: KVM" in lab.run(NAME, "cat /tmp/tenant.log")
        done = project.play(hosts, **rebooting)
    finally:
        lab.run(NAME, "kill $(cat /tmp/tenant.pid)")
    assert "a reboot would take down its guests: tenant (qemu-system-x86)" in " ".join(done.stdout.split())
    assert (statuses(project), project.trials(NAME)) == ({NAME: "refused"}, {})
