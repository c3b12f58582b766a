# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the page for ansible-doc. The code is the action of this name.

DOCUMENTATION = r"""
module: find_python
short_description: Find a Python on the host that can run Sidelab's modules
description:
  - Needs none to do so. Takes C(ansible_python_interpreter) if that is set.
author: The Sidelab maintainers
"""

EXAMPLES = r"""
- name: Find a way in
  sidelab.fleet.find_python:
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
