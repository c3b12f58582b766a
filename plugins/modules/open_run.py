# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: open_run
short_description: Stop at a fault in any host's settings, or else open the run folder
description:
  - A step of the role C(sidelab), and of no use outside it.
author: The Sidelab maintainers
options:
  checked:
    description: The name of the variable that holds each host's result of M(sidelab.fleet.check_settings).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.sidelab
"""

RETURN = r"""
name:
  description: The run's name.
  returned: success
  type: str
path:
  description: Its folder.
  returned: success
  type: str
seed:
  description: The seed of its shuffles.
  returned: success
  type: int
"""
