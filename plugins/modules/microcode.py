#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: microcode
short_description: Give a host the early initrd and the options with which one boot gets another microcode revision
description:
  - The controller picks the patch that fits the CPU, and refuses one below the BIOS's revision. Needs root.
  - Arms nothing. Pass the results to M(sidelab.fleet.boot_entry), whose V(absent) also removes the initrd.
author: The Sidelab maintainers
options:
  source:
    description: A file or folder on the controller, V(firmware) for the BIOS's own revision, or a plan's choice.
    type: raw
  content:
    description: The early initrd, in base64. The controller makes it.
    type: str
"""

EXAMPLES = r"""
- name: Send the patch that fits
  sidelab.fleet.microcode:
    source: files/intel-ucode
  register: sent
"""

RETURN = r"""
early_initrd:
  description: The initrd's path on the host. Null for V(firmware).
  returned: success
  type: str
add:
  description: The kernel options that the boot needs.
  returned: success
  type: list
remove:
  description: The names of those that it must not have.
  returned: success
  type: list
revision:
  description: What every CPU must then report. Null where the BIOS's own is not known.
  returned: success
  type: str
"""

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import finish
from ..module_utils.bootloaders import changes


def main() -> None:
    module = AnsibleModule({"source": {"type": "raw"}, "content": {"type": "str"}}, supports_check_mode=True)

    def place() -> dict[str, object]:
        path, changed = changes.store_early_microcode(base64.b64decode(module.params["content"]), module.check_mode)
        return {"changed": changed, "early_initrd": str(path)}

    finish(module, place)


if __name__ == "__main__":
    main()
