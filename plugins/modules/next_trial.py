# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: next_trial
short_description: Say which trial a host runs next, if any
description:
  - Goes by the plan, the stored trials, the deadline and any request to stop.
  - A step of the role C(trials), and of no use outside it.
author: The Sidelab maintainers
options:
  forgiven:
    description: A config's number for each of its failures before this start of the run.
    type: list
    elements: int
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = r"""
due:
  description: Whether there is one.
  returned: success
  type: bool
plain:
  description: All that it takes is a boot and its workloads.
  returned: if one is due
  type: bool
trial:
  description: Its place in the plan, its config and its token.
  returned: if one is due
  type: dict
"""
