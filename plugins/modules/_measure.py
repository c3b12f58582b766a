# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _measure
short_description: "Internal: run a trial's workloads and return their raw output"
description:
  - Starts a runner that outlives the connection, and waits for it without polling.
  - Called again with the same O(trial), it collects the same result and runs nothing twice.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  run:
    description: As given to M(sidelab.fleet._workspace).
    type: str
    required: true
  trial:
    description: The name under which the result is spooled. If empty, a new one.
    type: str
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
  login_uid:
    description: The user that runs the workloads which do not need root, when the module itself runs as root.
    type: int
  until:
    description:
      - Return RV(port) as soon as this workload's service is ready for its load from another host.
      - The next call tells the runner that the load has ended.
    type: str
  alone:
    description: Wait until other calls with this option have ended. A load generator serves one host at a time.
    type: bool
    default: false
  boot_id:
    description: The boot that the trial is for. In any other boot, only a finished result is collected.
    type: str
  only_renew:
    description: Only renew the host's lock, while its load generator is at work.
    type: bool
  collect_only:
    description: Start nothing. Collect the trial if an earlier call has started it.
    type: bool
    default: false
  workloads:
    description: Workloads as a plan stores them. If empty, C(sidelab_workloads) is read.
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
  returned: on a load generator, and with O(only_renew)
  type: bool
port:
  description: The service's port, or null if it did not come up.
  returned: with O(until)
  type: str
trial:
  description: The name under which the result is spooled. Pass it to the next call.
  returned: without O(only_renew)
  type: str
"""
