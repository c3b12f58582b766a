# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _audit_host
short_description: "Internal: compare one host with its sidelab_desired"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  survey:
    description: What M(sidelab.fleet.survey) found.
    type: dict
  found:
    description: What M(sidelab.fleet._read_boot_settings) found.
    type: dict
  bios:
    description: What M(sidelab.fleet.bios) found, if it was asked.
    type: dict
  failure:
    description: The failed result that kept the host from being read.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.audit
"""

RETURN = r"""
audit:
  description: The host's differences, or why it could not be read.
  returned: if the host has C(sidelab_desired)
  type: dict
"""
