"""Put an early initrd where the boot loader can read it."""

from __future__ import annotations

import base64

from ..bootloaders import changes
from . import Given, Result

ARGUMENTS = {"content": {"type": "str", "required": True}}
HAS_DRY_RUN = True


def run(given: Given, dry_run: bool) -> Result:
    path, changed = changes.store_early_microcode(base64.b64decode(given["content"]), dry_run)
    return {"changed": changed, "early_initrd": str(path)}
