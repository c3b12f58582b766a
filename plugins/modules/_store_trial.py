# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _store_trial
short_description: "Internal: prove and store a trial as it ends, whether it went well or not"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  trial:
    description: The trial, as M(sidelab.fleet._next_trial) returned it.
    type: dict
    required: true
  measured:
    description: What M(sidelab.fleet._measure) returned.
    type: dict
  armed_in_boot:
    description: The boot in which the trial's entry was written.
    type: str
  failure:
    description: The failed result that ended the trial.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = ""
