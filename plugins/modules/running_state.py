# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: running_state
short_description: Read the mitigation state of the running kernel
description:
  - Reads the boot id, command line, vulnerability lines, SMT, microcode and per-process state.
author: The Sidelab maintainers (!UNKNOWN)
options:
  microcode_loader:
    description: Also read whether the kernel's microcode loader runs and, as root, what it has logged.
    type: bool
    default: false
  keep:
    description:
      - Kernel options, as C(name=value), to return as they are if the command line has them.
      - Any other value that is not known to be harmless is returned as a digest.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Read the running state
  sidelab.fleet.running_state:
  register: found
"""

RETURN = r"""
state:
  description: What the kernel reports. What could not be read is null.
  returned: success
  type: dict
"""
