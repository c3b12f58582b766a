# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _plan_provisions
short_description: "Internal: work out what a host must be given for its workloads"
description:
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  workloads:
    description: Workloads as a plan stores them. If empty, C(sidelab_workloads) is read.
    type: list
    elements: dict
  survey:
    description: What M(sidelab.fleet.survey) found. Without it, the result is a first guess.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.include_role:
    name: sidelab.fleet.workloads
"""

RETURN = r"""
workloads:
  description: The workloads that the host can run.
  returned: success
  type: list
packages:
  description: The packages that the host lacks, or null.
  returned: success
  type: list
tuning:
  description: The governor and turbo to set.
  returned: success
  type: dict
as_root:
  description: Whether the workloads need root.
  returned: success
  type: bool
loads:
  description: The C(name) and C(host) of each load that comes from another host.
  returned: success
  type: list
jobs:
  description: The workloads, as M(sidelab.fleet.survey) takes them.
  returned: without O(survey)
  type: list
needs_survey:
  description: Whether the first guess must be checked against a survey.
  returned: without O(survey)
  type: bool
"""
