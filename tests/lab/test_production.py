"""With default settings, on a real kernel and systemd: production never runs weakened, and Ctrl-C is harmless."""

import os
import signal
import time

import pytest
from support import boxes, guests
from support.guests import NAME, QUICK
from support.rack import OFF, RESTORE, await_true, reasons, statuses, workload

pytestmark = pytest.mark.slow

# With the bus and logind, as most servers have them.
PACKAGES = "nginx cron dbus libpam-systemd"
PRODUCTION = ("nginx.service", "cron.service", "echo.socket")
UNITS = {
    "echo.socket": "[Socket]\nListenStream=7007\nAccept=yes\n[Install]\nWantedBy=sockets.target\n",
    "echo@.service": "[Service]\nExecStart=/bin/cat\nStandardInput=socket\n",
    # A masked unit that the default target requires would stop the boot.
    "ledger.service": "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nRequiredBy=multi-user.target\n",
    "exporter.service": "[Service]\nExecStart=/usr/bin/python3 -m http.server 9100 -d /srv\n"
    "[Install]\nWantedBy=multi-user.target\n",
}
# The workload fails unless each is off, and nothing listens on their ports, 80 and 7007.
ALL_OFF = f"! systemctl is-active {' '.join(PRODUCTION)} ledger && ! grep -E ':(0050|1B5F) 0+:0000 0A' /proc/net/tcp*"
# Holds the first reboot up, so that the controller can be interrupted between arming and rebooting.
SLOW_REBOOT = b"""#!/bin/sh
[ "$1" = reboot ] && mv /run/pause /run/paused 2>/dev/null && exec sleep 60
exec /usr/bin/systemctl "$@"
"""
TEN_MINUTES_S = 600


@pytest.fixture(scope="module")
def guest():
    with boxes.running("debs", "box") as box:
        box.run("box", f"apt-get -qq update && apt-get -qq --download-only --no-install-recommends install {PACKAGES}")
        debs = box.run("box", "cd /var/cache/apt/archives && tar -c *.deb")
    with guests.running() as running:
        running.run("mkdir /debs && cd /debs && tar -x && dpkg -i *common*.deb && dpkg -iE *.deb", debs)
        for name, text in UNITS.items():
            running.run(f"cat >/etc/systemd/system/{name}", text.encode())
        running.run("systemctl add-wants lab.target multi-user.target")
        running.run("systemctl enable --now nginx cron echo.socket ledger exporter")
        running.run("install /dev/stdin /usr/local/sbin/systemctl", SLOW_REBOOT)
        yield running


def is_serving(guest):
    return guest.run(f"systemctl is-active {' '.join(PRODUCTION)}", check=False).stdout.split() == ["active"] * 3


def is_back(guest):
    looking = "grep -l sidelab /proc/cmdline /boot/grub/grubenv; ls -d /var/lib/sidelab 2>/dev/null; echo answers"
    return guest.run(looking, check=False).stdout == "answers\n" and is_serving(guest)


@pytest.mark.parametrize("login", [{}, boxes.SUDO])
def test_only_the_base_system_and_what_is_kept_run_in_a_weakened_boot(project, guest, login):
    before = guest.fingerprint()
    looks = workload(f"grep -q mitigations=off /proc/cmdline && systemctl is-active exporter && {ALL_OFF}")
    settings = {**QUICK, "matrix": [OFF], "workloads": looks, "keep_services": "exporter"}
    done = project.play({NAME: guest.hosts[NAME] | login}, **settings)
    assert done.returncode == 0, done.stdout
    started, off = (done.stdout.partition(f"    {title}: ")[2].partition("\n")[0] for title in ("started", "kept off"))
    assert {"ssh", "lab-network", "dbus", "exporter"} <= {*started.split(", ")}
    assert {"nginx", "cron", "echo", "ledger"} <= {*off.split(", ")}
    await_true(lambda: is_serving(guest))
    assert guest.fingerprint() == before


@pytest.mark.parametrize("login", [{}, boxes.SUDO])
def test_a_listener_that_the_plan_could_not_know_of_fails_the_proof(project, guest, login):
    surprise = "[Socket]\nListenStream=7008\nAccept=yes\n"
    guest.run("cd /etc/systemd/system && cp echo@.service surprise@.service && cat >surprise.socket", surprise.encode())
    matrix = [{"name": "Off", "cmdline": "mitigations=off systemd.wants=surprise.socket"}]
    project.play({NAME: guest.hosts[NAME] | login}, **{**QUICK, "matrix": matrix, "rounds": 2})
    assert statuses(project) == {NAME: "stock"}
    assert "surprise.socket (tcp/7008) listened on the network" in reasons(project, NAME)
    assert list(project.trials(NAME)) == ["r001-c01.void-1.json"]


@pytest.mark.parametrize("mark", ["/run/paused", "/run/began"], ids=["just after arming", "in mid-workload"])
def test_ctrl_c_ends_in_the_stock_boot_by_itself(project, guest, mark):
    before = guest.fingerprint()
    guest.run("touch /run/pause" if mark == "/run/paused" else "true")
    settings = {**QUICK, "matrix": [OFF], "workloads": workload("touch /run/began; sleep 30")}
    with project.start(guest.hosts, **settings) as controller:
        await_true(lambda: guest.run(f"test -e {mark}", check=False).returncode == 0, 600)
        os.killpg(controller.pid, signal.SIGINT)
        assert "To continue the run" in controller.communicate()[0]
    interrupted = time.monotonic()
    assert not is_back(guest)
    await_true(lambda: time.sleep(5) or is_back(guest), TEN_MINUTES_S)
    print(f"back after {time.monotonic() - interrupted:.0f} s")
    assert project.play(guest.hosts, playbook=RESTORE, **settings).returncode == 0
    assert guest.fingerprint() == before
