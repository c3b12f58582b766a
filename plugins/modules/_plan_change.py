# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _plan_change
short_description: "Internal: plan one host's apply or revert, or refuse the host"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  run:
    description: The run, as M(sidelab.fleet._open_run) returned it.
    type: dict
    required: true
  survey:
    description: What M(sidelab.fleet.survey) found.
    type: dict
  found:
    description: What M(sidelab.fleet._read_boot_settings) found.
    type: dict
  bios:
    description: What M(sidelab.fleet.bios) found, if it was asked.
    type: dict
  failure:
    description: The failed result that kept the host from being read.
    type: dict
  aliases:
    description: As M(sidelab.fleet._find_aliases) returned them.
    type: dict
  python:
    description: The host's Python.
    type: str
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.apply
"""

RETURN = r"""
accepted:
  description: Whether the host is to be changed. If so, the other keys hold all that its session needs.
  returned: success
  type: bool
printout:
  description: The plan, or the refusal, in words.
  returned: success
  type: dict
"""
