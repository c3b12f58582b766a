# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _find_aliases
short_description: "Internal: find the inventory's names that lead to one machine"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  run:
    description: The run, as M(sidelab.fleet._open_run) returned it.
    type: dict
    required: true
  surveyed:
    description: The name of the variable that holds each host's result of M(sidelab.fleet.survey).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.plan
"""

RETURN = r"""
aliases:
  description: Maps each extra name of a machine to the name under which the machine is measured.
  returned: success
  type: dict
"""
