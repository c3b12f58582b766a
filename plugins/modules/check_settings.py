# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: check_settings
short_description: Parse one host's settings
description:
  - Never fails, so that the faults of a whole fleet can be told in one message.
  - A step of the role C(sidelab), and of no use outside it.
author: The Sidelab maintainers
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.sidelab
"""

RETURN = r"""
problem:
  description: What is wrong with them, or null. Beside it stands an outline of what they ask for.
  returned: always
  type: str
"""
