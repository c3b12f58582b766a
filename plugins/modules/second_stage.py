# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: second_stage
short_description: Add the rounds that a host's noise calls for under sidelab_precision
description:
  - A step of the role C(trials), and of no use outside it.
author: The Sidelab maintainers
options:
  run:
    description: The run, as M(sidelab.fleet.open_run) returned it.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = r"""
steps:
  description: The most trials that they can take, with retries.
  returned: success
  type: int
"""
