# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: warn
short_description: Tell of a failure that does not stop a host's way back
description:
  - A step of the role C(restore), and of no use outside it.
author: The Sidelab maintainers
options:
  about:
    description: What could not be done.
    type: str
    required: true
  failure:
    description: The failed result.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.restore
"""

RETURN = ""
