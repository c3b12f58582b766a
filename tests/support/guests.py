"""One emulated guest with a BMC, for tests that really reboot."""

import json
import os
import subprocess
from contextlib import contextmanager

from lab import site, ssh
from lab.bmc.firmware import Chip

from .boxes import Boxes
from .project import CHECKOUT

NAME = "guest"
QUICK = {"reboot_ok": True, "rounds": 1, "workloads": ["syscall"], "settle": 0, "work_dir": None}


class Guest:
    def __init__(self, config):
        self.config, self.folder = config, config.parent
        self.chip = Chip(NAME, self.folder)
        self.bmc = json.loads((self.folder / f"{NAME}.bmc.json").read_text())
        self.images = json.loads((self.folder / "bios-images.json").read_text())
        self.hosts = Boxes(config).host(NAME, ansible_python_interpreter="/usr/bin/python3", ansible_ssh_timeout=60)

    def run(self, command, data=b"", check=True):
        words = ["ssh", "-F", self.config, "-o", "ServerAliveInterval=30", NAME, command]
        done = subprocess.run(words, input=data, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        assert not (check and done.returncode), done.stdout.decode()
        return subprocess.CompletedProcess(words, done.returncode, done.stdout.decode())

    def fingerprint(self):
        """All that a run must leave as it found it."""
        script = (CHECKOUT / "molecule/common/fingerprint").read_bytes()
        seen = self.run("cat /sys/class/dmi/id/bios_version; uname -r; nproc; sh", script).stdout
        return seen, self.firmware.version, self.firmware.settings, self.firmware.pending

    def reboot(self):
        before = self.boot_id()
        self.run("systemctl reboot", check=False)
        while self.boot_id() in ("", before):
            ssh.wait_until_up(self.config, NAME)

    def boot_id(self):
        done = self.run("cat /proc/sys/kernel/random/boot_id", check=False)
        return "" if done.returncode else done.stdout.split()[-1]

    @property
    def firmware(self):
        with self.chip.opened() as found:
            return found


@contextmanager
def running(flavour="", quirks=""):
    with site.running(f"pytest-guest-{os.getpid()}", [f"{NAME}:{flavour}"], bmcs=[f"{NAME}:{quirks}"]) as config:
        yield Guest(config)
