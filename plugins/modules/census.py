# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: census
short_description: Group surveyed hosts, and write the fleet's survey
description:
  - Writes to C(survey/) under C(sidelab_reports_dir), and then fails if a host is missing.
  - A step of the role C(census), and of no use outside it.
author: The Sidelab maintainers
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
