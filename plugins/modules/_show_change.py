# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _show_change
short_description: "Internal: print the plan of an apply or a revert"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  run:
    description: The run, as M(sidelab.fleet._open_run) returned it.
    type: dict
    required: true
  planned:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._plan_change).
    type: str
    required: true
  checked:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._check_settings).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.apply
"""

RETURN = r"""
hosts:
  description: How many hosts were planned, with the refused ones.
  returned: success
  type: int
like_hosts:
  description: The size of each set of similar hosts.
  returned: success
  type: dict
"""
