# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The action of this name has the code, and checks its arguments against this page.

DOCUMENTATION = r"""
module: tuning
short_description: Set the CPU's governor and turbo, or put them back
description:
  - Notes the original values first. They last until the next reboot at most. Needs root.
author: The Sidelab maintainers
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
- name: Hold the clock still
  sidelab.fleet.tuning:
    governor: performance
    turbo: false
"""

RETURN = ""
