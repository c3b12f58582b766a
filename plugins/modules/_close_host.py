# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _close_host
short_description: "Internal: record how a host was left, and unlock it if it is stock"
description:
  - Without options, it records that the host is proven stock and back in service.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  stopped_by:
    description: The failed result that ended the host's trials. The host is not restored yet.
    type: dict
  returning:
    description: The host is stock, and the hook C(sidelab_undrain) runs next.
    type: bool
  failure:
    description: The failed result that prevented the host's restore. The host stays locked.
    type: dict
  of_every_run:
    description: Close the host's open sessions in every run folder.
    type: bool
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = ""
