# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: reboot
short_description: Reboot a host through its firmware and boot loader, and wait for a new boot
description:
  - Needs root and C(sidelab_reboot_ok). Never reboots the controller.
  - A host that does not answer within C(sidelab_reboot_timeout) fails, and is not "unreachable", so C(rescue) runs.
author: The Sidelab maintainers (!UNKNOWN)
options:
  from_boot:
    description: The host's boot id, if it has just been read. That saves a call.
    type: str
"""

EXAMPLES = r"""
- name: Reboot
  sidelab.fleet.reboot:
  become: true
  vars:
    sidelab_reboot_ok: true
"""

RETURN = r"""
boot_id:
  description: The id of the new boot.
  returned: success
  type: str
previous_boot_id:
  description: The id of the old boot.
  returned: success
  type: str
"""
