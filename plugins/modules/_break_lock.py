# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _break_lock
short_description: "Internal: take a host's lock from a run that has died"
description:
  - If the lock's run may still be alive, the lock is taken only with C(sidelab_take_lock).
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  locks:
    description: The locks that M(sidelab.fleet.survey) found.
    type: dict
    required: true
  python:
    description: The host's Python.
    type: str
    required: true
  others:
    description: Only remove the locks of other runs. This may need root.
    type: bool
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.restore
    tasks_from: from_any_state
"""

RETURN = r"""
session:
  description: The host's session, with its new lock.
  returned: success
  type: dict
"""
