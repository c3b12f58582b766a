# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _checks
short_description: "Internal: run check commands in a trial's boot and return their raw output"
description:
  - Each runs in a private folder, which is removed afterwards with whatever the check left running.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  login_uid:
    description: The user that runs the checks which do not need root, when the module itself runs as root.
    type: int
  run:
    description: The run, as M(sidelab.fleet._open_run) returned it.
    type: dict
  trial:
    description: The trial that has just been stored. The controller fills in the other options from these two.
    type: dict
"""

EXAMPLES = r"""
- name: Use it through sidelab_checks
  ansible.builtin.import_playbook: sidelab.fleet.run_matrix
  vars:
    sidelab_checks:
      - {name: SMT is off, command: grep -qx 0 /sys/devices/system/cpu/smt/active}
"""

RETURN = r"""
checks:
  description: Each check's C(status), C(failure), C(stdout) and C(stderr).
  returned: success
  type: list
  elements: dict
"""
