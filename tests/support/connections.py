"""What the connection plugins share that reach a machine which is only a folder."""

from pathlib import Path

from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
short_description: A machine that is a folder
description: [For tests.]
extends_documentation_fragment: [connection_pipelining]
options:
  folder:
    description: The machine's folder.
    vars: [{name: stand_in_folder}]
"""


class FolderConnection(ConnectionBase):
    has_pipelining = True

    @property
    def folder(self):
        return Path(self.get_option("folder"))

    def fetch_file(self, in_path, out_path):
        raise NotImplementedError

    def _connect(self):
        return self

    def close(self):
        pass

    def reset(self):
        pass
