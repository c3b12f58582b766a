"""On a real kernel and systemd: services that stay off, a hang, and a controller that vanishes."""

import time

import pytest
from support import guests
from support.guests import NAME, QUICK
from support.rack import OFF, await_true, reasons, statuses, workload

pytestmark = pytest.mark.slow

SERVICE = b"""
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c 'cat /proc/cmdline >>/var/lib/served'
[Install]
WantedBy=lab.target
Alias=store.service
"""


@pytest.fixture(scope="module")
def guest():
    with guests.running() as running:
        running.run("cat >/etc/systemd/system/shop.service && systemctl enable --now shop", SERVICE)
        yield running


def test_production_stays_off_and_the_host_returns_by_itself_when_the_controller_vanishes(project, guest):
    before = guest.fingerprint()
    # The lease outlasts a boot, also on a busy machine. The workload outlasts the lease, which must not run meanwhile.
    settings = {**QUICK, "matrix": [OFF], "lease": 50, "workloads": workload("touch /run/began; sleep 60")}
    assert "it has no shopp.service" in project.play(guest.hosts, "--check", **settings, services="shopp").stdout
    with project.start(guest.hosts, **settings, services="store") as controller:
        await_true(lambda: guest.run("test -e /run/began", check=False).returncode == 0, 600)
        controller.kill()
    killed, line = time.monotonic(), guest.run("cat /proc/cmdline").stdout
    assert {"mitigations=off", "systemd.mask=shop.service", "systemd.mask=apt-daily.timer"} <= set(line.split())
    assert guest.run("systemctl start shop", check=False).returncode != 0
    await_true(
        lambda: "\nstock" in guest.run("echo; grep -q sidelab /proc/cmdline || echo stock", check=False).stdout, 600
    )
    assert time.monotonic() - killed > 100
    assert (
        guest.run("ls /boot/grub/custom.cfg /var/lib/sidelab /etc/systemd/system/sidelab*; true").stdout.count(
            "No such"
        )
        == 3
    )

    done = project.play(guest.hosts, **settings, services="store")
    assert done.returncode == 0, done.stdout
    assert "collected from the interrupted session" in done.stdout
    assert guest.fingerprint() == before
    served = guest.run("cat /var/lib/served").stdout.splitlines()
    assert len(served) == 2
    assert not any("mitigations=off" in boot for boot in served)


def test_a_boot_without_a_network_ends_by_its_lease_and_a_hung_kernel_by_a_power_cycle(project, guest):
    before = guest.fingerprint()
    matrix = [
        {"name": "Deaf", "cmdline": "systemd.mask=lab-network.service"},
        # It waits for ever for a disk that is not there.
        {"name": "Hangs", "cmdline": "root=/dev/nvme9n9 rootwait"},
    ]
    done = project.play(guest.hosts, **QUICK, matrix=matrix, lease=10, reboot_timeout=120, bmc=guest.bmc)
    assert statuses(project) == {NAME: "stock"}, done.stdout
    cycled = {gap["config"]: "power-cycled" in gap["reason"] for gap in project.report()["gaps"]}
    assert cycled == {"Deaf": False, "Hangs": True}, reasons(project, NAME)
    assert guest.fingerprint() == before
