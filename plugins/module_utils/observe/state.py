"""The running state that a config changes and a proof checks."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from .. import cmdline, cmdline_masking, tuning
from ..files import CPU, ROOT, fields, read
from . import host_key

STATUS_FIELDS = {"store_bypass": "Speculation_Store_Bypass", "indirect_branch": "SpeculationIndirectBranch"}
# CPU flags that options or microcode switch, and that no vulnerability line need show.
SWITCHED_FLAGS = {"pti", "rtm", "avx", "pcid", "invpcid", "md_clear", "ibpb", "ibrs", "stibp", "ssbd"}


def boot_id(root: Path = ROOT) -> str | None:
    return read(root / "proc/sys/kernel/random/boot_id")


def running_tokens(root: Path = ROOT) -> list[str]:
    return cmdline.split(read(root / "proc/cmdline") or "")


def cpu_list(text: str) -> list[int]:
    """Expand the kernel's `0-3,8` notation."""
    ranges = [part.partition("-") for part in text.split(",") if part]
    return [cpu for first, _, last in ranges for cpu in range(int(first), int(last or first) + 1)]


def online_cpus(root: Path = ROOT) -> list[int]:
    return cpu_list(read(root / CPU / "online") or "")


def running_state(root: Path = ROOT, keep: Collection[str] = ()) -> dict[str, Any]:
    """Read the state of the machine and of the calling process. What cannot be read is None.

    `keep` has tokens of the command line that the caller knows, and that need not be hidden from it.
    """
    cpuinfo = read(root / "proc/cpuinfo") or ""
    flags = re.search(r"^flags\s*: (.*)", cpuinfo, re.MULTILINE)
    return {
        "boot_id": boot_id(root),
        "kernel": read(root / "proc/sys/kernel/osrelease"),
        "arch": os.uname().machine,
        **cmdline_masking.describe(running_tokens(root), host_key.derive_key(root), keep),
        "vulnerabilities": {path.name: read(path) for path in sorted((root / CPU).glob("vulnerabilities/*"))},
        "smt_control": read(root / CPU / "smt/control"),
        "smt_active": {"0": False, "1": True}.get(read(root / CPU / "smt/active") or ""),
        "online_cpus": len(online_cpus(root)),
        "microcode": sorted(set(re.findall(r"^microcode\s*: (\S+)", cpuinfo, re.MULTILINE))),
        "flags": sorted(SWITCHED_FLAGS.intersection(flags[1].split())) if flags else [],
        "bios_version": read(root / "sys/class/dmi/id/bios_version"),
        "per_process": _per_process(root),
        **tuning.observe(root),
    }


def _per_process(root: Path) -> dict[str, str | None]:
    status = fields(root / "proc/self/status", ":")
    return {control: status.get(field) for control, field in STATUS_FIELDS.items()}
