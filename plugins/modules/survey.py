# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: survey
short_description: Read a host's hardware, mitigation state and boot set-up
description:
  - Reads CPU, topology, kernel, microcode, BIOS, boot loader, hypervisor and every vulnerability line.
  - Changes nothing.
author: The Sidelab maintainers (!UNKNOWN)
options:
  boot:
    description: Also find out whether the host would come back from a one-shot boot. Needs root.
    type: bool
    default: false
  work_dir:
    description:
      - Where the workloads' files would go. With O(boot), they must survive a reboot.
      - If not set, C(sidelab_work_dir).
    type: str
  lock_dir:
    description: Where runs keep their locks. If not set, C(sidelab_lock_dir).
    type: str
  jobs:
    description: Workloads whose needs to check, as the settings parser writes them.
    type: list
    elements: dict
    default: []
  login_uid:
    description: The user that runs the workloads which do not need root, when the module itself runs as root.
    type: int
  services:
    description: With O(boot), the systemd units whose canonical names to look up.
    type: list
    elements: str
    default: []
  every_service:
    description: With O(boot), also list every service that starts at boot.
    type: bool
    default: true
  sample:
    description: Also watch a Linux host for three seconds, for its event rates and its processes under SSBD or STIBP.
    type: bool
    default: false
  workloads:
    description: With O(load_of), the workloads as a plan stores them.
    type: list
    elements: dict
  load_of:
    description: On a load generator, the workload whose load it runs.
    type: str
"""

EXAMPLES = r"""
- name: Read the host
  sidelab.fleet.survey:
  register: found
"""

RETURN = r"""
survey:
  description: The keys C(machine), C(state), C(boot), C(locks), C(tuning), C(unmet_needs), C(installable) and more.
  returned: success
  type: dict
install:
  description: The load generator's C(host), the C(packages) that it lacks or null, and whether it C(needs_become).
  returned: with O(load_of)
  type: dict
"""
