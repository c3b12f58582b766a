# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _return_to_stock
short_description: "Internal: undo a host's boot entry, and reboot it out of a trial's boot"
description:
  - The reboot happens even if the clean-up fails. A host that may be writing its firmware is not rebooted.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  before_bios:
    description: Only disarm the boot entry, and only if the BIOS must be restored. That takes extra reboots.
    type: bool
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.restore
"""

RETURN = ""
