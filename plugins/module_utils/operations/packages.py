"""Install the workloads' packages, without starting or enabling their services."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from .. import files, packages, payload
from ..errors import HostError
from ..observe import machine
from . import Given, Result

ARGUMENTS = {
    "names": {"type": "list", "elements": "str", "default": []},
    "archive": {"type": "str"},
}
HAS_DRY_RUN = True


def run(given: Given, dry_run: bool) -> Result:
    family = packages.find_family(machine.describe()["system_ids"])
    if family is None or os.geteuid() != 0:
        raise HostError(
            "installing packages needs root, on a system of the Debian, Red Hat or SUSE family", code="cannot-install"
        )
    if dry_run:
        return {"changed": True, "kept_off": []}
    # Several hosts may share a load generator, and install on it at once. Root's home is a lock that users cannot take.
    with files.lock_folder(Path("~root").expanduser()), tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        if given["archive"]:
            payload.unpack(Path(given["archive"]), Path(scratch))
        found = sorted(Path(scratch).glob(f"*{packages.SUFFIXES[family]}"))
        if given["archive"] and not found:
            raise HostError(f"sidelab_package_files holds no {packages.SUFFIXES[family]} file", code="no-packages")
        return {"changed": True, "kept_off": packages.install(family, given["names"], found)}
