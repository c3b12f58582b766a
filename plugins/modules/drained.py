# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: drained
short_description: After the drain hook, fail if a host still runs guests
description:
  - A step of the role C(trials), and of no use outside it.
author: The Sidelab maintainers
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
"""

RETURN = ""
