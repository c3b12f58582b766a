# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _workspace
short_description: "Internal: prepare workloads on a host, or remove them"
description:
  - Unpacks the files into a folder that only the calling user can read, and runs each workload's step C(prepare).
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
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
    description: The user that runs the workloads which do not need root, when the module itself runs as root.
    type: int
  workloads:
    description: Workloads as a plan stores them. If empty, C(sidelab_workloads) is read.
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
    run: nightly
"""

RETURN = ""
