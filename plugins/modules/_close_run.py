# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _close_run
short_description: "Internal: record that this invocation of a run has ended"
description:
  - A run without this record counts as interrupted, and the same command resumes it.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
options:
  run:
    description: The run, as M(sidelab.fleet._open_run) returned it.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.run_matrix
"""

RETURN = ""
