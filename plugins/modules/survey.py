#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: survey
short_description: Read a host's hardware, mitigation state and boot set-up
description:
  - Reads CPU, topology, kernel, microcode, BIOS, boot loader, hypervisor and every vulnerability line.
  - Changes nothing.
author: The Sidelab maintainers
options:
  boot:
    description: Also find out whether the host would come back from a one-shot boot. Needs root.
    type: bool
    default: false
  work_dir:
    description: Where the workloads' files would go. With O(boot), they must outlast a reboot.
    type: str
    default: /var/tmp
  jobs:
    description: Workloads whose needs to check, as the settings parser writes them.
    type: list
    elements: dict
    default: []
  login_uid:
    description: Where the module runs as root for one workload's sake, the user that the others run as.
    type: int
"""

EXAMPLES = r"""
- name: Read the host
  sidelab.fleet.survey:
  register: found
"""

RETURN = r"""
survey:
  description: The keys C(machine), C(state), C(boot), C(tuning), C(unmet_needs), C(installable) and C(root_has_files).
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import survey
from ..module_utils.adapter import finish
from ..module_utils.runner.job import Job


def main() -> None:
    module = AnsibleModule(
        {
            "boot": {"type": "bool", "default": False},
            "work_dir": {"type": "str", "default": "/var/tmp"},
            "jobs": {"type": "list", "elements": "dict", "default": []},
            "login_uid": {"type": "int"},
        },
        supports_check_mode=True,
    )

    given = module.params
    jobs = [Job(**job) for job in given["jobs"]]
    finish(module, lambda: {"survey": survey.take(given["boot"], given["work_dir"], jobs, given["login_uid"])})


if __name__ == "__main__":
    main()
