# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _change_host
short_description: "Internal: take one step of a host's apply or revert"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  step:
    description:
      - V(write) proves the trial's boot, and then changes the default entry. V(prove) proves the new default boot.
      - V(give_up) stops the roll-out, and takes back what was written. V(stop) only stops it.
      - V(go_on) lets the other hosts of its kind start, if the host has been changed.
    type: str
    required: true
    choices: [write, prove, give_up, stop, go_on]
  planned:
    description: What M(sidelab.fleet._plan_change) returned.
    type: dict
  token:
    description: The trial's token.
    type: str
  armed_in_boot:
    description: The boot in which the trial's entry was armed.
    type: str
  failure:
    description: The failed result that ends the change.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.apply
"""

RETURN = r"""
proven:
  description: The new default boot is proven.
  returned: with V(prove)
  type: bool
taken_back:
  description: The default entry had been changed, and is as before again. The host must reboot.
  returned: with V(give_up)
  type: bool
"""
