# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: _find_python
short_description: "Internal: find a Python on the host that can run Sidelab's modules"
description:
  - Uses only shell commands. Prefers C(ansible_python_interpreter) if that is set.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Find a usable Python
  sidelab.fleet._find_python:
  register: login
"""

RETURN = r"""
interpreter:
  description: The interpreter's path.
  returned: success
  type: str
uid:
  description: The login's user id.
  returned: success
  type: int
needs_become:
  description: The login is not root.
  returned: success
  type: bool
"""
