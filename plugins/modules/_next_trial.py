# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The action of this name has the code, and checks its arguments against this page.

DOCUMENTATION = r"""
module: _next_trial
short_description: "Internal: say which trial a host runs next, if any"
description:
  - Goes by the plan, the stored trials, the deadline and any request to stop.
  - Only Sidelab's own roles call it. It may change or go in any release.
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
tasks:
  description: The axes' task files that run C(before_boot) and C(after_boot).
  returned: if one is due
  type: dict
trial:
  description: Its place in the plan, its config and its token.
  returned: if one is due
  type: dict
"""
