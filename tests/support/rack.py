"""Hosts whose boots are simulated, for faults that are injected for real and must be quick."""

import json
import os
import re
import threading
import time
from contextlib import contextmanager

from lab import site
from lab.bmc.firmware import Chip

from .boxes import Boxes
from .hosts import write_tree

ON, OFF = {"name": "On", "cmdline": "mitigations=auto"}, {"name": "Off", "cmdline": "mitigations=off"}
HANGS, PANICS = {"name": "Hangs", "cmdline": "rack.hang"}, {"name": "Panics", "cmdline": "rack.panic"}
NOTE_THE_TRIAL = r"sed -n 's/.*sidelab.trial=\(\w*\).*/\1/p' /proc/cmdline >>/var/lib/finished"
TRACES = (
    "cat /proc/cmdline; ls -d /boot/grub/custom.cfg /var/lib/sidelab /var/tmp/sidelab-* /etc/sidelab* 2>/dev/null; "
    "grep -ls sidelab /etc/init.d/* /etc/inittab; true"
)
RESTORE = "playbooks/restore.yml"
WAITS = f"touch /var/lib/began; while [ -e /var/lib/wait ]; do sleep 0.1; done; {NOTE_THE_TRIAL}"
STOCK = "BOOT_IMAGE=/boot/vmlinuz root=/dev/sda1 ro\n"
KABY_LAKE = """\
vendor_id\t: GenuineIntel
cpu family\t: 6
model\t: 142
model name\t: A made-up Kaby Lake
stepping\t: 9
microcode\t: 0xb4
flags\t: pcid invpcid md_clear
"""
HOOK = """
- name: Note it
  ansible.builtin.raw: echo {} {{{{ inventory_hostname }}}} >>{}
  delegate_to: localhost
"""


def workload(command=NOTE_THE_TRIAL, **more):
    return [{"name": "w", "command": command, "warmup": 0, "repeats": 1, **more}]


def timed_workload(command):
    """A workload whose command prints its own time in milliseconds, as in "took 1000.5"."""
    return workload(command, metrics=[{"name": "time", "unit": "ms", "pattern": r"took (\S+)"}])


QUICK = {"reboot_ok": True, "matrix": [OFF, ON], "rounds": 1, "settle": 0, "work_dir": None, "workloads": workload()}


class Rack(Boxes):
    def hosts(self, *names, **own):
        return {name: self.host(name, **own.get(name, {}))[name] for name in [*names, *own]}

    def bmc(self, name):
        return json.loads((self.config.parent / f"{name}.bmc.json").read_text())

    @contextmanager
    def running_firmware(self, name):
        """A racked host's boot has no firmware. Within this, what waits in its BMC takes effect after each boot."""

        def watch(boots):
            while not done.wait(0.3):
                if (now := self._count_boots(name)) > boots:
                    boots = now
                    Chip(name, self.config.parent).post()

        done = threading.Event()
        watcher = threading.Thread(target=watch, args=[len(self.boots(name))])
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def is_stock(self, name):
        traces = self.run(name, TRACES).decode()
        return traces == STOCK and "sidelab" not in self.run(name, "cat /boot/grub/grubenv").decode()

    def reboot(self, name, first="true", stdin=b""):
        """Run a command, reboot if it succeeds, and wait until the host answers from its next boot."""
        boots = len(self.boots(name))
        self.run(name, f"{first} && reboot", stdin, check=False)
        await_true(lambda: self._count_boots(name) > boots)

    def _count_boots(self, name):
        """Return 0 while the host does not answer."""
        return len(self.run(name, "cat /var/lib/boots", check=False).splitlines())

    def fit_kaby_lake(self, name):
        """In place of this machine's CPU, which may be a virtual one and would then take no microcode."""
        self.reboot(name, "cat >/boot/cpuinfo", KABY_LAKE.encode())
        assert self.run(name, "cat /proc/cpuinfo").decode() == KABY_LAKE

    def add_mitigations(self, name, mitigations):
        """`mitigations` maps each vulnerability to the option that turns it off, and its status while on."""
        lines = "".join(f"{file} {switch} {status}\n" for file, (switch, status) in mitigations.items())
        self.reboot(name, "cat >/boot/mitigations", lines.encode())
        files = " ".join(f"/sys/devices/system/cpu/vulnerabilities/{file}" for file in mitigations)
        assert len(self.lines(name, files)) == len(mitigations)

    def install_kernel(self, name, release):
        entry = f"menuentry '{release}' {{\n\tlinux /boot/vmlinuz-{release} root=/dev/sda1 ro\n}}\n"
        installing = f"mkdir -p /lib/modules/{release} && touch /boot/vmlinuz-{release} && cat >>/boot/grub/grub.cfg"
        self.run(name, installing, entry.encode())

    def install_default_kernel(self, name, release, newer):
        """Boot one kernel by name, with a newer one installed beside it."""
        images = "".join(f"mkdir -p /lib/modules/{each} && touch /boot/vmlinuz-{each} && " for each in (release, newer))
        pinning = f"sed -i 's/^GRUB_DEFAULT=.*/GRUB_DEFAULT=Linux-{release}/' /etc/default/grub"
        self.reboot(name, f"{images}{pinning} && update-grub")
        assert self.lines(name, "/proc/sys/kernel/osrelease") == [release]

    def adopt_kernel(self, name, release):
        """Make an installed kernel the default, and boot it."""
        image = f"/boot/vmlinuz-{release}"
        self.reboot(name, f"sed -i '0,/\\tlinux [^ ]*/s,,\\tlinux {image},' /boot/grub/grub.cfg")
        assert self.lines(name, "/proc/sys/kernel/osrelease") == [release]

    def add_init_script(self, name, script, start):
        """It runs in every boot from now on, and in this one."""
        path = f"/etc/init.d/{script}"
        linking = f"cat >{path} && chmod +x {path} && ln -s {path} /etc/rc2.d/S50{script} && {path}"
        self.run(name, linking, f"#!/bin/sh\nexec </dev/null >/dev/null 2>&1\n{start}\n".encode())

    def await_stock(self, name, limit_s=60):
        """With nobody's help. The run's lock and workloads stay until a resume or a restore."""
        looking = "cat /proc/cmdline /boot/grub/grubenv; ls -d /boot/grub/custom.cfg /var/lib/sidelab; echo answers"
        await_true(
            lambda: (seen := self.run(name, looking, check=False)) and not re.search(rb"sidelab|custom", seen), limit_s
        )

    def has_begun(self, name):
        """Whether a workload has left its mark. The host may be between two boots."""
        return bool(self.run(name, "ls /var/lib/began", check=False))

    def lines(self, name, path):
        return self.run(name, f"cat {path} 2>/dev/null || true").decode().splitlines()

    def boots(self, name):
        """Each boot's command line."""
        return [line.partition(" ")[2] for line in self.lines(name, "/var/lib/boots")]


@contextmanager
def running(*names, bmcs=(), containers=()):
    with site.running(f"pytest-rack-{os.getpid()}", container_names=containers, bmcs=bmcs, racked=names) as config:
        yield Rack(config)


def hooks(project):
    """Settings for hooks that note their calls in the project's hooks.log."""
    log = project.path / "hooks.log"
    write_tree(project.path, {f"{name}.yml": HOOK.format(name, log) for name in ("drain", "undrain")} | {log.name: ""})
    return {"drain": "drain.yml", "undrain": "undrain.yml"}


def hook_calls(project):
    return (project.path / "hooks.log").read_text().splitlines()


def statuses(project):
    return {host["host"]: host["status"] for host in project.report()["hosts"]}


def reasons(project, host):
    return " | ".join(gap["reason"] for gap in project.report()["gaps"] if gap["host"] == host)


def tokens(project, host):
    """Return the tokens of the trials that were proven."""
    proven = [text for name, text in project.trials(host).items() if re.fullmatch(r"r\d+-c\d+\.json", name)]
    return sorted(json.loads(text)["token"] for text in proven)


def await_true(condition, limit_s=180):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)
