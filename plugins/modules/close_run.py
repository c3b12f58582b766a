# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: close_run
short_description: Record that this start of a run has come to its end
description:
  - A run without this record counts as interrupted, and the same command resumes it.
  - A step of the playbook C(run_matrix), and of no use outside it.
author: The Sidelab maintainers
options:
  run:
    description: The run, as M(sidelab.fleet.open_run) returned it.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Use it through its playbook
  ansible.builtin.import_playbook: sidelab.fleet.run_matrix
"""

RETURN = ""
