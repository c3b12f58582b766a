#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: measure
short_description: Run a trial's workloads and return their raw output
description:
  - Starts a runner that outlives the connection, and waits for it without polling.
  - Called again with the same O(trial), it collects the same result and runs nothing twice.
author: The Sidelab maintainers
options:
  parent:
    description: As given to M(sidelab.fleet.workspace).
    type: str
    required: true
  run:
    description: As given to M(sidelab.fleet.workspace).
    type: str
    required: true
  trial:
    description: The name under which the result is spooled.
    type: str
    required: true
  jobs:
    description: The workloads, as the settings parser writes them.
    type: list
    elements: dict
    required: true
  per_process:
    description: Mitigations to switch on for the workloads alone.
    type: list
    elements: str
    choices: [store_bypass, indirect_branch]
    default: []
  after_boot:
    description: The host has just booted an entry that carries O(trial). In any other boot nothing is run.
    type: bool
    default: false
  settle_s:
    description: After a boot, how long to wait for the machine to fall quiet.
    type: float
    default: 0
  secrets:
    description: Secret environment variables by workload. They are masked in the output.
    type: dict
    default: {}
  login_uid:
    description: Where the module runs as root for one workload's sake, the user that the others run as.
    type: int
  until:
    description:
      - Return RV(port) as soon as this workload's service is ready for its load from another host.
      - The next call tells the runner that the load has ended.
    type: str
  alone:
    description: Wait for other such calls on this host to end, as a load generator must.
    type: bool
    default: false
  boot_id:
    description: The boot that the trial is for. In another, only a finished result is collected.
    type: str
  hold:
    description: Units of systemd that must be masked and off. If one is not, nothing is run.
    type: list
    elements: str
    default: []
  services:
    description: The services that stay off in a trial's boot, and those that may run. The plan decides them.
    type: dict
  wait_s:
    description: Return RV(pending) if the workloads have not ended after so many seconds. V(0) waits for their end.
    type: float
    default: 0
  only_renew:
    description: Only renew the host's lock, while its load generator is at work.
    type: bool
  limit_s:
    description: Stop the workloads after so many seconds. V(0) sets no limit.
    type: float
    default: 0
  collect_only:
    description: Start nothing. Collect the trial if an earlier call has started it.
    type: bool
    default: false
  lock:
    description: The run's lock, as given to M(sidelab.fleet.lock). It is renewed, and nothing is done if it is lost.
    type: dict
  workloads:
    description: Workloads as a plan stores them, from which the controller makes O(jobs). If empty, the settings'.
    type: list
    elements: dict
  load_of:
    description: On a load generator, the workload whose load it runs.
    type: str
  port:
    description: With O(load_of), the port of the service on the measured host.
    type: str
  loads:
    description: By workload, what its load generator returned.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.workloads
"""

RETURN = r"""
measured:
  description: The state C(before) and C(after), and each workload's runs.
  returned: without O(until)
  type: dict
pending:
  description: The workloads are still running. Call again.
  returned: with O(wait_s)
  type: bool
port:
  description: The service's port, or null if it did not come up.
  returned: with O(until)
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.operations.measure import ARGUMENTS, run


def main() -> None:
    serve(AnsibleModule(ARGUMENTS), run)


if __name__ == "__main__":
    main()
