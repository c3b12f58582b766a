# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: bios
short_description: Read, change or restore a host's BIOS, up to the next reboot
description:
  - Uses the host's BMC if C(sidelab_bmc) is set, and otherwise the host's operating system.
  - Saves the original state on the controller first. Does not reboot; the role C(bios) does.
author: The Sidelab maintainers (!UNKNOWN)
options:
  step:
    description: What to do.
    type: str
    choices: [survey, read, apply, restore]
    required: true
  config:
    description: A config's C(bios) value. If null, the BIOS as it was found.
    type: raw
  reboot:
    description: Ask for a reboot into staged settings, and prove them after it.
    type: bool
  before:
    description: The result of the call before the last reboot.
    type: dict
"""

EXAMPLES = r"""
- name: Read the BIOS
  sidelab.fleet.bios:
    step: survey
  become: true
  register: found
"""

RETURN = r"""
survey:
  description: The version, the settings, and the ways to change them.
  returned: with V(survey)
  type: dict
reading:
  description: The version, and the settings that are named or not original.
  returned: with V(read)
  type: dict
reboot_first:
  description: The host must reboot. Call the module again afterwards.
  returned: with V(apply) or V(restore)
  type: bool
staged:
  description: Settings take effect at the next boot.
  returned: with V(apply) or V(restore)
  type: bool
may_be_flashing:
  description: Unless this is false, the host must not be rebooted.
  returned: failure
  type: bool
"""
