"""A host's BIOS as its own system sees it."""

import os
from pathlib import Path


def sysfs() -> Path:
    """Where sysfs is mounted, by libsysfs's convention."""
    return Path(os.environ.get("SYSFS_PATH") or "/sys")
