# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _checks
short_description: "Internal: run sidelab_checks after a config's first good trial, and store their output"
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
    required: true
  trial:
    description: The trial that has just been stored.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Use it through sidelab_checks
  ansible.builtin.import_playbook: sidelab.fleet.run_matrix
  vars:
    sidelab_checks:
      - {name: SMT is off, command: grep -qx 0 /sys/devices/system/cpu/smt/active}
"""

RETURN = ""
