# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _plan_host
short_description: "Internal: make and store one host's plan, or its refusal"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  aliases:
    description: As M(sidelab.fleet._find_aliases) returned them.
    type: dict
  checked:
    description: The name of the variable that holds each host's result of M(sidelab.fleet._check_settings).
    type: str
  run:
    description: The run, as M(sidelab.fleet._open_run) returned it.
    type: dict
    required: true
  survey:
    description: What M(sidelab.fleet.survey) found.
    type: dict
  bios:
    description: What M(sidelab.fleet.bios) found, if the matrix changes the BIOS.
    type: dict
  python:
    description: The host's Python.
    type: str
  failure:
    description: The failed result that kept the host from being surveyed.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.plan
"""

RETURN = r"""
accepted:
  description: Whether the host takes part. If so, the other keys hold all that its session needs.
  returned: success
  type: bool
printout:
  description: The plan, or the refusal, in words.
  returned: success
  type: dict
"""
