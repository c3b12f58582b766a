# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _look
short_description: "Internal: decide whether a pool needs more trials"
description:
  - It waits for the hosts that other controllers of the run measure in the same pools.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  seed:
    description: The run's seed.
    type: int
    required: true
  planned:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._plan_host).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.run_matrix
"""

RETURN = r"""
hosts:
  description: The hosts that need more rounds, in their random order.
  returned: success
  type: list
hosts_to_go:
  description: Their number.
  returned: success
  type: int
"""
