"""Read or change the BIOS from the host's own system. The controller keeps the journal."""

from __future__ import annotations

from pathlib import Path

from ..firmware import attributes, dmi, fwupd, sysfs
from ..observe import encryption
from ..observe.state import boot_id
from . import Given, Result

ARGUMENTS = {
    "attributes": {"type": "bool", "default": False},
    "fwupd": {"type": "bool", "default": False},
    "disks": {"type": "bool", "default": False},
    "settings": {"type": "dict"},
    "password": {"type": "str"},
    "image": {"type": "str"},
    "sha256": {"type": "str"},
}
HAS_DRY_RUN = True


def run(given: Given, dry_run: bool) -> Result:
    root = sysfs()
    changed, refusal = bool(given["settings"] or given["image"]), None
    if given["settings"] and not dry_run:
        changed, refusal = attributes.write(root, given["settings"], given["password"])
    if given["image"] and not dry_run:
        refusal = fwupd.install(root, Path(given["image"]).expanduser(), given["sha256"])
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
