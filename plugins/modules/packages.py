# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: packages
short_description: Install workloads' packages without starting or enabling their services
description:
  - Calls apt-get, dnf or zypper, and so needs none of their Python bindings. Needs root.
  - Check mode only shows that it can become root.
author: The Sidelab maintainers (!UNKNOWN)
options:
  names:
    description: The packages.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Install a server, and keep it off
  sidelab.fleet.packages:
    names: [nginx]
"""

RETURN = r"""
kept_off:
  description: The units that the packages enabled, and that were disabled again.
  returned: success
  type: list
"""
