# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _open_run
short_description: "Internal: fail if any host's settings are wrong, or else open the run folder"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  checked:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._check_settings).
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
  description: The run folder.
  returned: success
  type: str
seed:
  description: The seed that shuffles the trials.
  returned: success
  type: int
key:
  description: The name of the run's folder on a host.
  returned: success
  type: str
hooks:
  description: The files of every host's hooks. The other keys hold what else all hosts of the run share.
  returned: success
  type: list
"""
