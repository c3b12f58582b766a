"""Reaches a support.firmware.Machine. Modules run for real, on its sysfs. No reboot command is ever run."""

DOCUMENTATION = """
name: stand_in
short_description: A machine with no guest
description: [For tests.]
extends_documentation_fragment: [connection_pipelining]
options:
  folder:
    description: The machine's folder.
    vars: [{name: stand_in_folder}]
"""

import os  # noqa: E402
import re  # noqa: E402
import shutil  # noqa: E402
import subprocess  # noqa: E402
import sys  # noqa: E402
from pathlib import Path  # noqa: E402

from ansible.errors import AnsibleConnectionFailure  # noqa: E402
from ansible.plugins.connection import ConnectionBase  # noqa: E402
from support.firmware import Machine  # noqa: E402

BOOT_ID = "/proc/sys/kernel/random/boot_id"


class Connection(ConnectionBase):
    transport = "stand_in"
    has_pipelining = True

    def exec_command(self, cmd, in_data=None, sudoable=True):
        machine = Machine(Path(self.get_option("folder")))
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

    def fetch_file(self, in_path, out_path):
        raise NotImplementedError

    def _connect(self):
        return self

    def close(self):
        pass

    def reset(self):
        pass
