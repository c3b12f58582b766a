# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: preflight
short_description: Fail if the controller's Ansible is too old, or its Python lacks a library
description:
  - The message has the command that mends it.
author: The Sidelab maintainers
"""

EXAMPLES = r"""
- name: Check the controller
  sidelab.fleet.preflight:
  run_once: true
"""

RETURN = ""
