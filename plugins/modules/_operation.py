#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: _operation
short_description: "Internal: run one of Sidelab's operations on a host"
description:
  - The only module that runs on a host. Sidelab's actions call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  name:
    description: The operation.
    type: str
    required: true
  request:
    description:
      - Its arguments, as JSON. They may hold secrets, and are never logged.
      - They are one string so that Ansible does not mask parts of the result which happen to match a secret.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through an action
  sidelab.fleet.running_state:
"""

RETURN = ""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.operations import perform


def _name_what_to_ship() -> None:
    """Never called. Ansible sends a host only the files that an import statement names."""
    from ..module_utils.operations import (  # noqa: F401
        boot_entry,
        checks,
        firmware,
        lock,
        measure,
        microcode,
        packages,
        permanent,
        run_time,
        running_state,
        survey,
        workspace,
    )


def main() -> None:
    module = AnsibleModule(
        {"name": {"type": "str", "required": True}, "request": {"type": "str", "required": True, "no_log": True}},
        supports_check_mode=True,
    )
    result = perform(module.params["name"], json.loads(module.params["request"]), module.check_mode)
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
