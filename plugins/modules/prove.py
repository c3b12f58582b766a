# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The action of this name has the code, and checks its arguments against this page.

DOCUMENTATION = r"""
module: prove
short_description: Hold a host's running state against a config, or against its stock state
description:
  - Fails with every mismatch. Without O(config), it proves the stock state.
author: The Sidelab maintainers
options:
  config:
    description: The config, as in C(sidelab_matrix).
    type: dict
  planned:
    description: The config is a plan's, with its kernel, microcode and BIOS settings chosen for this host.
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
    description: For the stock state, also check the boot loader, which needs root. On unless set.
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
  description: What no option could have changed.
  returned: with O(config)
  type: list
"""
