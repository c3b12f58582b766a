#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: workspace
short_description: Prepare workloads on a host, or take them away
description:
  - Unpacks the files into a folder that only the calling user can read, and runs each workload's step C(prepare).
author: The Sidelab maintainers
options:
  state:
    description: V(absent) stops what still runs, runs each step C(cleanup), and removes the folder.
    type: str
    choices: [present, absent]
    default: present
  parent:
    description: The folder under which to work.
    type: str
    required: true
  run:
    description: A name that keeps this run's files apart from another's. V(*) removes every run's.
    type: str
    required: true
  archive:
    description: A tar file on the host with one folder per workload. The controller makes and sends it.
    type: str
  jobs:
    description: The workloads, as the settings parser writes them.
    type: list
    elements: dict
    default: []
  secrets:
    description: Secret environment variables by workload.
    type: dict
    default: {}
  login_uid:
    description: Where the module runs as root for one workload's sake, the user that the others run as.
    type: int
  lock:
    description: The run's lock, as given to M(sidelab.fleet.lock). It is renewed, and nothing is done if it is lost.
    type: dict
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
  sidelab.fleet.workspace:
    state: absent
    parent: /var/tmp
    run: nightly
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.operations.workspace import ARGUMENTS, run


def main() -> None:
    serve(AnsibleModule(ARGUMENTS), run)


if __name__ == "__main__":
    main()
