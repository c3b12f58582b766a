#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: workspace
short_description: Put workloads' files on a host, or take them away
description:
  - Unpacks the files into a folder that only the calling user can read.
author: The Sidelab maintainers
options:
  state:
    description: V(absent) removes the folder and all in it.
    type: str
    choices: [present, absent]
    default: present
  parent:
    description: The folder under which to work.
    type: str
    required: true
  run:
    description: A name that keeps this run's files apart from another's. V(*) removes every run's.
    type: str
    required: true
  archive:
    description: A tar file on the host with one folder per workload. The controller makes and sends it.
    type: str
"""

EXAMPLES = r"""
- name: Remove a run's files
  sidelab.fleet.workspace:
    state: absent
    parent: /var/tmp
    run: nightly
"""

RETURN = ""

import shutil
import tarfile

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import finish
from ..module_utils.runner.workspace import Workspace


def main() -> None:
    module = AnsibleModule(
        {
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "parent": {"type": "str", "required": True},
            "run": {"type": "str", "required": True},
            "archive": {"type": "str"},
        },
        required_if=[("state", "present", ["archive"])],
    )

    def apply() -> dict[str, object]:
        workspace = Workspace(module.params["parent"], module.params["run"])
        if module.params["state"] == "absent":
            return {"changed": workspace.remove()}
        workspace.open()
        shutil.rmtree(workspace.path / "workloads", ignore_errors=True)
        with tarfile.open(module.params["archive"]) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(workspace.path / "workloads")
        return {"changed": True}

    finish(module, apply)


if __name__ == "__main__":
    main()
