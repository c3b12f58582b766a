# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: revive
short_description: Wait for a host that a run has left without an answer, and power-cycle it if need be
description:
  - A step of the role C(restore), and of no use outside it.
author: The Sidelab maintainers
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.restore
    tasks_from: from_any_state
"""

RETURN = ""
