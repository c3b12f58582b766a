#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: checks
short_description: Run check commands in a trial's boot and return their raw output
description:
  - Each runs in a private folder, which is removed afterwards with whatever the check left running.
author: The Sidelab maintainers
options:
  checks:
    description: The checks, as the settings parser writes them.
    type: list
    elements: dict
    required: true
  config:
    description: The config's name, which the commands find in E(SIDELAB_CONFIG).
    type: str
    required: true
  boot_id:
    description: The trial's boot. In any other, nothing is run.
    type: str
    required: true
  parent:
    description: Where the private folders are made.
    type: str
    required: true
  per_process:
    description: Mitigations to switch on for the checks, as for the trial's workloads.
    type: list
    elements: str
    choices: [store_bypass, indirect_branch]
    default: []
  login_uid:
    description: Where the module runs as root for one check's sake, the user that the others run as.
    type: int
  lock:
    description: The run's lock, as given to M(sidelab.fleet.lock). It is held for as long as the checks take.
    type: dict
  run:
    description: The run, as M(sidelab.fleet.open_run) returned it.
    type: dict
  trial:
    description: The trial that has just been stored. The controller fills in the other options from these two.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through sidelab_checks
  ansible.builtin.import_playbook: sidelab.fleet.run_matrix
  vars:
    sidelab_checks:
      - {name: SMT is off, command: grep -qx 0 /sys/devices/system/cpu/smt/active}
"""

RETURN = r"""
checks:
  description: Each check's C(status), C(failure), C(stdout) and C(stderr).
  returned: success
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import checks, locks
from ..module_utils.adapter import finish
from ..module_utils.runner import speculation


def main() -> None:
    text = {"type": "str", "required": True}
    module = AnsibleModule(
        {
            "checks": {"type": "list", "elements": "dict", "required": True},
            "config": text,
            "boot_id": text,
            "parent": text,
            "per_process": {"type": "list", "elements": "str", "choices": [*speculation.CONTROLS], "default": []},
            "login_uid": {"type": "int"},
            "lock": {"type": "dict"},
        },
        # Ansible would write the files that are sent along into the host's log.
        no_log=True,
    )
    given = module.params

    def run_all() -> dict[str, object]:
        with locks.busy(given["lock"], sum(check["timeout_s"] for check in given["checks"])):
            return checks.run_all(given)

    finish(module, run_all)


if __name__ == "__main__":
    main()
