"""What keeps services off on a host, what listens there, and what outlasts its boot."""

import socket
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import guards
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import grub_flags, one_shot
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import listeners, storage
from support.hosts import write_tree
from support.layouts import DEBIAN
from support.loaders import arm, build, snapshot

HOLDING = {"off": ["nginx.service"], "keep": ["ssh"], "ports": [], "every_boot": False}
SYSTEMD = {
    "run/systemd/system/x": "",
    "etc/systemd/system/nginx.service.d/own.conf": "",
    "etc/systemd/system/multi-user.target.wants/ssh.service": Path("/nowhere"),
    "etc/systemd/system/sockets.target.wants/enabled-since.socket": Path("/nowhere"),
}


@pytest.fixture
def host(host):
    return host(DEBIAN | SYSTEMD)


def held(root):
    return sorted(path.parent.stem for path in root.glob(f"{guards.UNITS}/*/{guards.DROP_IN}"))


def test_services_stay_held_for_as_long_as_an_entry_may_be_armed(host, monkeypatch):
    before = snapshot(host)
    guards.hold_services(HOLDING, host)
    arm(host)
    assert (held(host), guards.not_held(HOLDING, host)) == (["enabled-since.socket", "nginx.service"], [])

    def fail(*_):
        raise HostError("read-only", code="read-only")

    with monkeypatch.context() as patches:
        patches.setattr(grub_flags, "undo", fail)
        assert one_shot.undo(root=host).problem == "read-only"
    assert len(held(host)) == 2
    assert one_shot.undo(root=host) == (False, None)
    assert (snapshot(host), guards.not_held(HOLDING, host)) == (before, ["nginx.service"])


def test_a_boot_that_held_services_for_the_bios_is_not_stock(host):
    guards.hold_services(HOLDING | {"every_boot": True}, host)
    arm(host)
    assert one_shot.undo(keep_guards=True, root=host) == (False, None)
    assert (guards.holds_every_boot(host), (host / "boot/grub/custom.cfg").exists()) == (True, False)
    assert [one_shot.undo(root=host).needs_reboot for _ in range(2)] == [True, True]
    assert (held(host), one_shot.touched(host)) == ([], True)


@pytest.mark.parametrize(
    ("kind", "address", "is_open"),
    [(socket.SOCK_STREAM, "127.0.0.2", False), (socket.SOCK_STREAM, "", True), (socket.SOCK_DGRAM, "", True)],
)
def test_this_kernels_listeners_are_found_with_their_programs(kind, address, is_open):
    with socket.socket(socket.AF_INET, kind) as ours:
        ours.bind((address, 0))
        if kind == socket.SOCK_STREAM:
            ours.listen()
        port = f"{'tcp' if kind == socket.SOCK_STREAM else 'udp'}/{ours.getsockname()[1]}"

        def is_stranger(keep, ports):
            return any(f"({port})" in each for each in listeners.strangers(keep, ports))

        program = Path("/proc/self/comm").read_text().strip()
        assert [is_stranger([], []), is_stranger([program], []), is_stranger([], [port])] == [is_open, False, False]


@pytest.mark.parametrize(
    ("address", "is_open"),
    [("0" * 32, True), ("0" * 24 + "01000000", False), ("0" * 16 + "FFFF0000" + "0100007F", False)],
)
def test_loopback_is_known_under_ipv6_too(tmp_path, address, is_open):
    line = f"0: {address}:0050 {'0' * 32}:0000 0A 0:0 00:0 0 0 0 1234 1"
    found = listeners.list_reachable(write_tree(tmp_path, {"proc/net/tcp6": f"heading\n{line}"}))
    assert found == ([{"port": "tcp/80", "inode": "1234"}] if is_open else [])


@pytest.mark.parametrize(
    ("mount", "rule", "lasts"),
    [
        ("/srv rw - ext4 /dev/b rw", "q /srv/work 1777 root root 30d", True),
        ("/srv rw - tmpfs none rw", "", False),
        ("/srv rw - overlay none rw,lowerdir=/a,upperdir=/run/up,workdir=/run/w", "", False),
        ("/srv rw - ext4 /dev/b rw", "D! /srv/work 1777 root root -", False),
        ("/srv rw - ext4 /dev/b rw", "R! /srv/work/*", False),
        ("/srv rw - ext4 /dev/b rw", "R! /srv/work/dnf*/locks/*", True),
    ],
)
def test_a_folder_outlasts_a_boot_unless_it_is_in_memory_or_is_emptied(tmp_path, mount, rule, lasts):
    mounts = f"1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:2 / /run rw - tmpfs none rw\n3 1 8:2 / {mount}"
    root = write_tree(tmp_path, {"proc/self/mountinfo": mounts, "etc/tmpfiles.d/work.conf": rule})
    assert storage.outlasts_a_boot("/srv/work", root) == lasts


INITTAB = """\
id:2:initdefault:
l2:2:wait:/etc/init.d/rc 2
l6:6:wait:/sbin/halt
1:2345:respawn:/sbin/getty 38400 tty1
#w0:2:once:/opt/old
w1:2:once:/bin/sh -c "/opt/worker --queue a:b"
::respawn:-/opt/agent
sdlb:2345:once:/bin/sh /var/lib/sidelab/watchdog.sh
"""


def test_without_systemd_the_proof_finds_what_was_enabled_after_the_plan_and_cannot_be_held(tmp_path):
    scripts = {"etc/init.d/tomcat9": "#!/bin/sh\n", "etc/init.d/app": "#!/usr/bin/python3\n"}
    links = {"etc/rc2.d/S20shop": Path("../init.d/tomcat9"), "etc/rc2.d/S30app": Path("../init.d/app")}
    root = build(tmp_path, {"etc/inittab": INITTAB, **scripts, **links})
    holding = {"off": [], "keep": ["rc", "getty", "agent"], "ports": [], "every_boot": False}
    assert guards.not_held(holding, root) == ["app", "inittab:w1", "tomcat9"]
    guards.hold_services(holding, root)
    assert guards.not_held(holding, root) == ["app", "inittab:w1"]
