# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The action of this name has the code, and checks its arguments against this page.

DOCUMENTATION = r"""
module: _workspace
short_description: "Internal: prepare workloads on a host, or take them away"
description:
  - Unpacks the files into a folder that only the calling user can read, and runs each workload's step C(prepare).
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers
options:
  state:
    description: V(absent) stops what still runs, runs each step C(cleanup), and removes the folder.
    type: str
    choices: [present, absent]
    default: present
  run:
    description: A name that keeps this run's files apart from another's. V(*) removes every run's.
    type: str
    required: true
  login_uid:
    description: Where the module runs as root for one workload's sake, the user that the others run as.
    type: int
  workloads:
    description: Workloads as a plan stores them, from which the controller makes O(jobs). If empty, the settings'.
    type: list
    elements: dict
  load_of:
    description: On a load generator, the workload whose load it runs.
    type: str
"""

EXAMPLES = r"""
- name: Remove a run's files
  sidelab.fleet._workspace:
    state: absent
    parent: /var/tmp
    run: nightly
"""

RETURN = ""
