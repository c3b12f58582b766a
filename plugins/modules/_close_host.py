# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The action of this name has the code, and checks its arguments against this page.

DOCUMENTATION = r"""
module: _close_host
short_description: "Internal: record how a host was left, and unlock it if it is stock"
description:
  - Without options, the host has been proven stock.
  - A step of the roles C(trials) and C(restore), and of no use outside them.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers
options:
  stopped_by:
    description: The failed result that ended its trials. The host has yet to be restored.
    type: dict
  returning:
    description: It is stock, and the hook C(sidelab_undrain) comes next.
    type: bool
  failure:
    description: The failed result that kept it from being restored. Its lock stays.
    type: dict
  of_every_run:
    description: Close its open turns in every run folder.
    type: bool
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = ""
