"""Reaches a support.windows.Windows as WinRM would. Its PowerShell is run; Ansible's own wrapper is unpacked."""

import os
import shutil

from ansible.errors import AnsibleConnectionFailure
from support import connections
from support.windows import Windows

DOCUMENTATION = connections.DOCUMENTATION


class Connection(connections.FolderConnection):
    transport = "windows_stand_in"
    module_implementation_preferences = (".ps1", ".exe", "")
    allow_executable = False
    always_pipeline_modules = True
    _shell_type = "powershell"

    def is_pipelining_enabled(self, wrap_async=False):
        return True

    def exec_command(self, cmd, in_data=None, sudoable=True):
        answer = Windows(self.folder).answer(cmd, in_data)
        if answer is None:
            raise AnsibleConnectionFailure("the host is restarting")
        return answer

    def put_file(self, in_path, out_path):
        # Windows has no mode that would keep a program from running.
        os.chmod(shutil.copyfile(in_path, out_path.replace("\\", "/")), 0o755)
