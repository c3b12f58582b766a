"""Read and change the BIOS from the host itself, without a BMC."""

import os
from pathlib import Path


def sysfs() -> Path:
    """Return the mount point of sysfs. As in libsysfs, SYSFS_PATH overrides it."""
    return Path(os.environ.get("SYSFS_PATH") or "/sys")
