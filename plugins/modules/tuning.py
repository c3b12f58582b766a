#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: tuning
short_description: Set the CPU's governor and turbo, or put them back
description:
  - Notes the original values first. They last until the next reboot at most. Needs root.
author: The Sidelab maintainers
options:
  state:
    description: V(absent) puts the original values back.
    type: str
    choices: [present, absent]
    default: present
  governor:
    description: The frequency governor of every CPU.
    type: str
  turbo:
    description: Whether the CPU may run above its base frequency.
    type: bool
"""

EXAMPLES = r"""
- name: Hold the clock still
  sidelab.fleet.tuning:
    governor: performance
    turbo: false
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import tuning
from ..module_utils.adapter import finish


def main() -> None:
    module = AnsibleModule(
        {
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "governor": {"type": "str"},
            "turbo": {"type": "bool"},
        },
        supports_check_mode=True,
    )
    given = module.params

    def apply() -> dict[str, object]:
        if given["state"] == "absent":
            return {"changed": tuning.restore(module.check_mode)}
        return {"changed": tuning.apply(given["governor"], given["turbo"], module.check_mode)}

    finish(module, apply)


if __name__ == "__main__":
    main()
