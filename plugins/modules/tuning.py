# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: tuning
short_description: Set the CPU's governor and turbo, or put them back
description:
  - Saves the original values first. A reboot also undoes the change. Needs root.
author: The Sidelab maintainers (!UNKNOWN)
options:
  state:
    description: V(absent) puts the original values back.
    type: str
    choices: [present, absent]
    default: present
  governor:
    description: The frequency governor of every CPU.
    type: str
  turbo:
    description: Whether the CPU may run above its base frequency.
    type: bool
"""

EXAMPLES = r"""
- name: Keep the CPU's frequency steady
  sidelab.fleet.tuning:
    governor: performance
    turbo: false
"""

RETURN = ""
