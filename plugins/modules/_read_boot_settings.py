# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _read_boot_settings
short_description: "Internal: read a host's permanent boot settings, and work out their change"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  survey:
    description: What M(sidelab.fleet.survey) found.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.audit
"""

RETURN = r"""
reads_bios:
  description: Whether the BIOS must be surveyed too. The other keys hold what was read, if anything was.
  returned: success
  type: bool
"""
