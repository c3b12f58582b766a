# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _recall_session
short_description: "Internal: read a host's last session from the run folders"
description:
  - Fails if that run is still running.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  controller:
    description: This invocation of the playbook. A run passes it when it restores a host that it has refused.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.restore
    tasks_from: from_any_state
"""

RETURN = r"""
session:
  description: The session, which now belongs to this controller.
  returned: success
  type: dict
stock:
  description: The state that the host must be back in, if a run has recorded one.
  returned: success
  type: dict
hook_timeout:
  description: The seconds that a hook's task may take.
  returned: success
  type: int
"""
