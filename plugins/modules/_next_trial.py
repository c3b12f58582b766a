# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _next_trial
short_description: "Internal: say which trial a host runs next, if any"
description:
  - Decides from the plan, the stored trials, the deadline and any request to stop.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  earlier_failures:
    description: The config's number for each trial that failed before this invocation. These do not count again.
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
  description: Whether there is a next trial.
  returned: success
  type: bool
tasks:
  description: The axes' task files that run C(before_boot) and C(after_boot).
  returned: if one is due
  type: dict
trial:
  description: The trial's round, config and token.
  returned: if one is due
  type: dict
provisions:
  description: What differs from the session's provisions, if the trial runs only some of the workloads.
  returned: if one is due
  type: dict
"""
