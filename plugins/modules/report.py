# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: report
short_description: Write a run's report and print its decision
description:
  - Connects to no host. After writing, fails if the run is incomplete or misses C(sidelab_budget).
  - Each host is judged by the budget and threat model that the run stored for it. Only extra vars overrule them.
author: The Sidelab maintainers (!UNKNOWN)
options:
  run_dir:
    description: The run folder. If empty, the one that C(sidelab_run) names, or else the latest.
    type: str
  require_whole:
    description: Fail if one of these hosts lacks a result or is not in its stock state.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Write the report again
  sidelab.fleet.report:
    run_dir: reports/nightly
  run_once: true
"""

RETURN = r"""
report:
  description: The path of C(report.html).
  returned: if it was written
  type: str
gate:
  description: The C(outcome) and C(exit_status) that C(sidelab gate) would give.
  returned: with a budget
  type: dict
"""
