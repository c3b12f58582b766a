# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _census
short_description: "Internal: group surveyed hosts, and write the fleet's survey"
description:
  - Writes to C(survey/) under C(sidelab_reports_dir), and then fails if a host is missing.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  surveyed:
    description: The name of the variable that holds each host's C(survey) or C(failure).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.census
"""

RETURN = ""
