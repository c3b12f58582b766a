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
    description: With O(boot), the folder whose files must outlast a reboot.
    type: str
    default: /var/tmp
  jobs:
    description: Workloads whose needs to check, as the settings parser writes them.
    type: list
    elements: dict
    default: []
"""

EXAMPLES = r"""
- name: Read the host
  sidelab.fleet.survey:
  register: found
"""

RETURN = r"""
survey:
  description: The keys C(machine), C(state), C(boot) and C(unmet_needs).
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import finish
from ..module_utils.bootloaders import one_shot
from ..module_utils.observe import machine, state, storage
from ..module_utils.runner import needs


def main() -> None:
    module = AnsibleModule(
        {
            "boot": {"type": "bool", "default": False},
            "work_dir": {"type": "str", "default": "/var/tmp"},
            "jobs": {"type": "list", "elements": "dict", "default": []},
        },
        supports_check_mode=True,
    )

    def survey() -> dict[str, object]:
        boot = {}
        if module.params["boot"]:
            boot = {**one_shot.inspect(), "work_dir_lasts": storage.outlasts_a_boot(module.params["work_dir"])}
        found = {
            "machine": machine.describe(),
            "state": state.running_state(),
            "boot": {"loader": one_shot.loader_name(), "touched": one_shot.touched(), **boot},
            "unmet_needs": {job["name"]: needs.unmet(job) for job in module.params["jobs"]},
        }
        return {"survey": found}

    finish(module, survey)


if __name__ == "__main__":
    main()
