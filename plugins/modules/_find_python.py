# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The action of this name has the code, and checks its arguments against this page.

DOCUMENTATION = r"""
module: _find_python
short_description: "Internal: find a Python on the host that can run Sidelab's modules"
description:
  - Needs none to do so. Takes C(ansible_python_interpreter) if that is set.
  - Only Sidelab's own roles call it. It may change or go in any release.
author: The Sidelab maintainers
"""

EXAMPLES = r"""
- name: Find a way in
  sidelab.fleet._find_python:
  register: login
"""

RETURN = r"""
interpreter:
  description: Its path.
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
