"""Containers to run the playbooks on, and to look into afterwards."""

import os
import re
import subprocess
from contextlib import contextmanager

from lab import site

ONCE = {"matrix": [{"name": "A"}], "rounds": 1, "warmup": 0, "repeats": 1, "work_dir": None}
# A login that is not root, and needs a password for sudo.
SUDO = {"ansible_user": "tester", "ansible_become_password": "lab-sudo-password"}
# What a run must not leave: its files, and any process but the container's own.
LEFTOVERS = (
    "ls -d /var/tmp/sidelab-* 2>/dev/null; ps -eo stat=,comm= | awk '$1 !~ /Z/ && $2 !~ /^(sshd|sh|bash|ps|awk)$/'"
)


class Boxes:
    def __init__(self, config):
        self.config = config

    def host(self, name, **variables):
        # Ansible shares a connection by name and port, so without the port two tests' boxes would be one.
        port = int(re.findall(rf"^Host {name}\n  Port (\d+)", self.config.read_text(), re.MULTILINE)[0])
        return {name: {"ansible_ssh_common_args": f"-F {self.config}", "ansible_port": port, **variables}}

    def run(self, name, command, stdin=b"", check=True):
        done = subprocess.run(["ssh", "-F", self.config, name, command], input=stdin, capture_output=True, check=False)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    def leftovers(self, name):
        return self.run(name, LEFTOVERS).decode()


@contextmanager
def running(label, *names):
    with site.running(f"pytest-{label}-{os.getpid()}", container_names=names) as config:
        yield Boxes(config)
