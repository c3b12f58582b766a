# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: open_turn
short_description: Wait until a host may leave service, and lock it
description:
  - A host that does not start is left untouched.
  - A step of the role C(trials), and of no use outside it.
author: The Sidelab maintainers
options:
  like_hosts:
    description: The size of each set of like hosts, as M(sidelab.fleet.show_plan) returned it.
    type: dict
    required: true
  has_work:
    description: Whether its plan has trials left.
    type: bool
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = r"""
go:
  description: Whether it takes its turn.
  returned: success
  type: bool
unfinished:
  description: The trial that an interrupted turn had begun, or null.
  returned: if it does
  type: dict
"""
