"""The virtual machines and system containers that a reboot would take down."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..files import ROOT, read

# The kernel keeps only the first 15 characters of a program's name.
_MONITORS = re.compile(
    r"qemu-system-.*|qemu-kvm|kvm|firecracker|cloud-hyperviso|crosvm|VBoxHeadless|VirtualBoxVM|vmware-vmx|lxc-start"
)
_NAME = re.compile(r"\0(?:-name|--name|-n|--comment|--id)\0(?:guest=)?([^,\0]+)")


def running(root: Path = ROOT) -> list[str]:
    found = []
    for process in sorted((root / "proc").glob("[0-9]*")):
        program = read(process / "comm") or ""
        # A kernel thread has no command line.
        if _MONITORS.fullmatch(program) and (line := read(process / "cmdline")):
            name = _NAME.search(line)
            found.append(f"{name[1]} ({program})" if name else f"{program} (process {process.name})")
    return found + _list_xen_domains(root)


def _list_xen_domains(root: Path) -> list[str]:
    backends = root / "sys/bus/xen-backend/devices"
    names = os.listdir(backends) if backends.is_dir() else []
    return [f"Xen domain {number}" for number in sorted({name.split("-")[1] for name in names if "-" in name})]
