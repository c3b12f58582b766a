# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _show_plan
short_description: "Internal: put the planned hosts into their pools, and print the fleet's plan"
description:
  - Under C(--check) it then fails if a run would be stopped, or would leave out a host.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  run:
    description: The run, as M(sidelab.fleet._open_run) returned it.
    type: dict
    required: true
  planned:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._plan_host).
    type: str
    required: true
  checked:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._check_settings).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.plan
"""

RETURN = r"""
hosts_to_go:
  description: How many hosts take part.
  returned: success
  type: int
hosts:
  description: How many hosts were planned, with the refused ones.
  returned: success
  type: int
first:
  description: >-
    The hosts to start with, in their random order. It is empty unless a host has C(sidelab_rounds) set to C(auto).
  returned: success
  type: list
like_hosts:
  description: The size of each set of similar hosts.
  returned: success
  type: dict
"""
