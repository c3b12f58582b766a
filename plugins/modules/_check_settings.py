# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _check_settings
short_description: "Internal: parse one host's settings"
description:
  - Never fails, so that one message can list the errors of all hosts.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.sidelab
"""

RETURN = r"""
problem:
  description: What is wrong with the settings, or null. The other keys summarise what the settings ask for.
  returned: always
  type: str
"""
