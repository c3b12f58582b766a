# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _open_session
short_description: "Internal: wait until a host may leave service, and lock it"
description:
  - A host that does not start is left untouched.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  like_hosts:
    description: The size of each set of similar hosts, as M(sidelab.fleet._show_plan) returned it.
    type: dict
    required: true
  hosts:
    description: How many hosts were planned, as M(sidelab.fleet._show_plan) returned it.
    type: int
    required: true
  seed:
    description: The run's seed.
    type: int
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = r"""
go:
  description: Whether the host's session starts.
  returned: success
  type: bool
steps:
  description: The most trials that the host can need, including retries.
  returned: if the session starts
  type: int
unfinished:
  description: The trial that an interrupted session had begun, or null.
  returned: if the session starts
  type: dict
"""
