"""Reaches a support.firmware.Machine. Modules run for real, on its sysfs. No reboot command is ever run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure
from support import connections
from support.firmware import Machine

DOCUMENTATION = connections.DOCUMENTATION

BOOT_ID = "/proc/sys/kernel/random/boot_id"


class Connection(connections.FolderConnection):
    transport = "stand_in"

    def exec_command(self, cmd, in_data=None, sudoable=True):
        machine = Machine(self.folder)
        if (machine.folder / "unplugged").exists():
            raise AnsibleConnectionFailure("no route to host")
        if in_data:
            path = f"{machine.folder}/bin:{os.environ['PATH']}"
            environment = {**os.environ, "SYSFS_PATH": str(machine.sysfs), "PATH": path}
            done = subprocess.run([sys.executable], input=in_data, env=environment, capture_output=True, check=False)
            output = done.stdout.replace(Path(BOOT_ID).read_bytes().strip(), machine.boots[-1].encode())
            return done.returncode, output, done.stderr
        if BOOT_ID in cmd:
            return 0, machine.boots[-1].encode(), b""
        if "systemctl reboot" in cmd:
            machine.boot()
        # All else that Ansible asks for is its home and its temporary folder.
        name = re.search(r"echo (ansible-tmp-[\d.-]+=)", cmd)
        return 0, f"{name[1] if name else ''}{machine.folder}".encode(), b""

    def put_file(self, in_path, out_path):
        shutil.copyfile(in_path, out_path)
