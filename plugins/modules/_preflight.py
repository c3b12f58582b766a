# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _preflight
short_description: "Internal: fail if the controller's Ansible is too old, or its Python lacks a library"
description:
  - The message has the command that fixes it.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Check the controller
  sidelab.fleet._preflight:
  run_once: true
"""

RETURN = ""
