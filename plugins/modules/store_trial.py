# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: store_trial
short_description: Prove and store a trial as it ends, whether it went well or not
description:
  - A step of the role C(trials), and of no use outside it.
author: The Sidelab maintainers
options:
  trial:
    description: The trial, as M(sidelab.fleet.next_trial) returned it.
    type: dict
    required: true
  measured:
    description: What M(sidelab.fleet.measure) returned.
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
