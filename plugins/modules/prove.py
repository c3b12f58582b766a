# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: prove
short_description: Check that a host runs a config, or that it is in its stock state
description:
  - Fails with a list of all mismatches. Without O(config), it checks the stock state.
author: The Sidelab maintainers (!UNKNOWN)
options:
  config:
    description: The config, as in C(sidelab_matrix).
    type: dict
  planned:
    description: The config comes from a plan, so its kernel, microcode and BIOS settings are already resolved.
    type: bool
  bios:
    description: What M(sidelab.fleet.bios) read in this boot.
    type: dict
  trial:
    description: The token that the boot must carry.
    type: str
  previous_boot_id:
    description: The boot id that must have changed.
    type: str
  stock:
    description: The state from an earlier survey, to compare with.
    type: dict
  boot:
    description: For the stock state, also check the boot loader, which needs root. The default is true.
    type: bool
"""

EXAMPLES = r"""
- name: See that SMT is off
  sidelab.fleet.prove:
    config: {name: No SMT, cmdline: nosmt}
"""

RETURN = r"""
state:
  description: What the kernel reports.
  returned: if it could be read
  type: dict
caveats:
  description: Differences from the config that no option could have prevented.
  returned: with O(config)
  type: list
"""
