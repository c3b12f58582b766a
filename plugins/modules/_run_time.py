# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _run_time
short_description: "Internal: set an axis's run-time switches, or put them back"
description:
  - Saves the original values first. A switch of the axis that is not named gets its original value. Needs root.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  state:
    description: V(absent) puts the original values back.
    type: str
    choices: [present, absent]
    default: present
  axis:
    description: The axis. With O(state=absent), none means every run-time switch.
    type: str
  switches:
    description: What a config has under the axis's key.
    type: raw
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.sysfs
"""

RETURN = ""
