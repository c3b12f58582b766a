#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: firmware
short_description: Read or change the BIOS from the host's own system
description:
  - Always reads the BIOS version and the machine's identity. Needs root. Does not reboot.
  - Keeps no record of what it changes. The role C(bios) does, so use that.
author: The Sidelab maintainers
options:
  attributes:
    description: Also read the settings in C(/sys/class/firmware-attributes).
    type: bool
    default: false
  fwupd:
    description: Also ask fwupd about the system firmware.
    type: bool
    default: false
  disks:
    description: Also look for disk keys that the TPM has sealed to the BIOS.
    type: bool
    default: false
  settings:
    description: Values to write, by the firmware's own names.
    type: dict
  password:
    description: The BIOS's administrator password.
    type: str
  image:
    description: A firmware archive on the host, for fwupd to install.
    type: path
  sha256:
    description: The checksum of O(image).
    type: str
"""

EXAMPLES = r"""
- name: Read the BIOS version and settings
  sidelab.fleet.firmware:
    attributes: true
  become: true
"""

RETURN = r"""
version:
  description: The BIOS version in the DMI table, or null.
  returned: success
  type: str
identity:
  description: The machine's UUID and serial numbers.
  returned: success
  type: dict
boot_id:
  description: The boot in which all this was seen.
  returned: success
  type: str
attributes:
  description: Values, their rules, the lock and whether a reboot is owed. Null if not asked for, or not offered.
  returned: success
  type: dict
fwupd:
  description: What is in fwupd's way, its lowest version, and how the last update stands.
  returned: when asked for
  type: dict
sealed_keys:
  description: Why other BIOS C(settings), or another C(version), would keep an encrypted disk from opening.
  returned: when asked for
  type: dict
refusal:
  description: Why the firmware did not take the settings or the image, or null.
  returned: success
  type: str
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import finish
from ..module_utils.firmware import attributes, dmi, fwupd, sysfs
from ..module_utils.observe import encryption
from ..module_utils.observe.state import boot_id


def main() -> None:
    module = AnsibleModule(
        {
            "attributes": {"type": "bool", "default": False},
            "fwupd": {"type": "bool", "default": False},
            "disks": {"type": "bool", "default": False},
            "settings": {"type": "dict"},
            "password": {"type": "str", "no_log": True},
            "image": {"type": "path"},
            "sha256": {"type": "str"},
        },
        mutually_exclusive=[("settings", "image")],
        required_together=[("image", "sha256")],
        supports_check_mode=True,
    )
    given, root = module.params, sysfs()

    def work() -> dict[str, object]:
        changed, refusal = bool(given["settings"] or given["image"]), None
        if given["settings"] and not module.check_mode:
            changed, refusal = attributes.write(root, given["settings"], given["password"])
        if given["image"] and not module.check_mode:
            refusal = fwupd.install(root, Path(given["image"]), given["sha256"])
            changed = refusal is None
        return {
            "changed": changed,
            "refusal": refusal,
            "version": dmi.version(root),
            "identity": dmi.identity(root),
            "boot_id": boot_id(),
            "attributes": attributes.describe(root) if given["attributes"] else None,
            **({"fwupd": fwupd.describe(root)} if given["fwupd"] else {}),
            **({"sealed_keys": encryption.find_keys_sealed_to_bios()} if given["disks"] else {}),
        }

    finish(module, work)


if __name__ == "__main__":
    main()
