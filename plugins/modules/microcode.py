# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: microcode
short_description: Prepare the early initrd and the kernel options that load another microcode revision for one boot
description:
  - The controller picks the patch that fits the CPU, and refuses one below the BIOS's revision. Needs root.
  - Arms nothing. Pass the results to M(sidelab.fleet.boot_entry), whose V(absent) also removes the initrd.
author: The Sidelab maintainers (!UNKNOWN)
options:
  source:
    description: A file or folder on the controller, V(firmware) for the BIOS's own revision, or a plan's choice.
    type: raw
    required: true
"""

EXAMPLES = r"""
- name: Send the patch that fits
  sidelab.fleet.microcode:
    source: files/intel-ucode
  register: sent
"""

RETURN = r"""
early_initrd:
  description: The initrd's path on the host. Null for V(firmware).
  returned: success
  type: str
add:
  description: The kernel options that the boot needs.
  returned: success
  type: list
remove:
  description: The names of the kernel options that the boot must not have.
  returned: success
  type: list
revision:
  description: The revision that every CPU must then report. Null if the BIOS's own revision is not known.
  returned: success
  type: str
"""
