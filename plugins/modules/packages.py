#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: packages
short_description: Install workloads' packages without starting or enabling their services
description:
  - Calls apt-get, dnf or zypper, and so needs none of their Python bindings. Needs root.
  - Check mode only shows that it can become root.
author: The Sidelab maintainers
options:
  names:
    description: The packages.
    type: list
    elements: str
    default: []
  archive:
    description: A tar file on the host with package files to install instead. The controller makes and sends it.
    type: str
"""

EXAMPLES = r"""
- name: Install a server, and keep it off
  sidelab.fleet.packages:
    names: [nginx]
"""

RETURN = r"""
kept_off:
  description: The units that the packages enabled, and that were disabled again.
  returned: success
  type: list
"""

import os
import tempfile
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import packages, payload
from ..module_utils.adapter import finish
from ..module_utils.errors import HostError
from ..module_utils.observe import machine


def main() -> None:
    module = AnsibleModule(
        {"names": {"type": "list", "elements": "str", "default": []}, "archive": {"type": "str"}},
        supports_check_mode=True,
    )
    given = module.params

    def install() -> dict[str, object]:
        family = packages.find_family(machine.describe()["system_ids"])
        if family is None or os.geteuid() != 0:
            raise HostError("installing packages needs root, on a system of the Debian, Red Hat or SUSE family")
        if module.check_mode:
            return {"changed": True, "kept_off": []}
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            if given["archive"]:
                payload.unpack(Path(given["archive"]), Path(scratch))
            found = sorted(Path(scratch).glob(f"*{packages.SUFFIXES[family]}"))
            if given["archive"] and not found:
                raise HostError(f"sidelab_package_files holds no {packages.SUFFIXES[family]} file")
            return {"changed": True, "kept_off": packages.install(family, given["names"], found)}

    finish(module, install)


if __name__ == "__main__":
    main()
