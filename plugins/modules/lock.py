#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: lock
short_description: Keep other runs off a host
description:
  - A lock is a file that names its holder. It expires unless it is renewed.
  - A host in a trial's boot returns to stock by itself once its run's lock has no time left.
author: The Sidelab maintainers
options:
  state:
    description: V(renewed) fails if the lock has been taken away. V(broken) removes everybody's.
    type: str
    choices: [taken, renewed, absent, broken]
    required: true
  lock:
    description: Its C(path), its C(holder), and in C(lease_s) how long it lasts. The controller fills this in.
    type: dict
    required: true
  busy_s:
    description: How long the next step may take. The lease counts from its end.
    type: float
    default: 0
  folders:
    description: With V(broken), where the locks are.
    type: list
    elements: str
    default: []
  dead:
    description: The ids of holders whose locks may be taken over before they expire.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = r"""
in_the_way:
  description: The locks of others, each with its C(holder) and the seconds that it has left.
  returned: when the lock is taken or renewed
  type: list
touched:
  description: Whether the host runs a trial's boot, or has a run's journal.
  returned: when the lock is taken or renewed
  type: bool
guests:
  description: The virtual machines that run on the host.
  returned: when the lock is taken or renewed
  type: list
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.operations.lock import ARGUMENTS, run


def main() -> None:
    serve(AnsibleModule(ARGUMENTS), run)


if __name__ == "__main__":
    main()
