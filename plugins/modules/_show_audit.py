# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _show_audit
short_description: "Internal: store and print a fleet's audit"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  checked:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._check_settings).
    type: str
    required: true
  audited:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._audit_host).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.audit
"""

RETURN = ""
