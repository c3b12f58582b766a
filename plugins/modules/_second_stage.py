# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _second_stage
short_description: "Internal: add the rounds that a host needs to reach sidelab_precision"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  run:
    description: The run, as M(sidelab.fleet._open_run) returned it.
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
  description: The most trials that the added rounds can need, including retries.
  returned: success
  type: int
"""
