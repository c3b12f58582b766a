"""The running state that a config changes and a proof checks."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, cast

from .. import cmdline, cmdline_masking, run_time
from ..files import CPU, ROOT, fields, read
from ..firmware import dmi
from . import host_key, kernel_log

if TYPE_CHECKING:
    from ..records.state import State

STATUS_FIELDS = {"store_bypass": "Speculation_Store_Bypass", "indirect_branch": "SpeculationIndirectBranch"}
# CPU flags that options or microcode switch, and that no vulnerability line need show.
SWITCHED_FLAGS = {"pti", "rtm", "avx", "pcid", "invpcid", "md_clear", "ibpb", "ibrs", "stibp", "ssbd"}
# CPU flags that no option switches, and that decide what an option or a line means.
FEATURE_FLAGS = {"hypervisor", "ibrs_enhanced", "flush_l1d", "srso_user_kernel_no"}
VENDORS = {"GenuineIntel": "intel", "AuthenticAMD": "amd", "HygonGenuine": "amd"}
ZEN_5_FAMILY = 26
KVM_PARAMETERS = {"nx_huge_pages": "kvm", "vmentry_l1d_flush": "kvm_intel"}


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


def list_features(vendor: str | None, family: str | None, flags: Collection[str]) -> list[str]:
    found = FEATURE_FLAGS.intersection(flags)
    if vendor in VENDORS:
        found.add(VENDORS[vendor])
    # Few kernels show this flag, which every Zen 5 has.
    if "amd" in found and family and family.isdigit() and int(family) >= ZEN_5_FAMILY:
        found.add("srso_user_kernel_no")
    return sorted(found)


def running_state(root: Path = ROOT, keep: Collection[str] = ()) -> State:
    """Read the state of the machine and of the calling process. What cannot be read is None.

    `keep` has tokens of the command line that the caller knows, and that need not be hidden from it.
    """
    cpuinfo = read(root / "proc/cpuinfo") or ""
    flags = (_find_field(cpuinfo, "flags") or "").split()
    line = cmdline_masking.describe(running_tokens(root), host_key.derive_key(root), keep)
    state: State = {
        "boot_id": boot_id(root),
        "kernel": read(root / "proc/sys/kernel/osrelease") or os.uname().release,
        "arch": os.uname().machine,
        "cmdline": line["cmdline"],
        "cmdline_lengths": line["cmdline_lengths"],
        "vulnerabilities": {path.name: read(path) for path in sorted((root / CPU).glob("vulnerabilities/*"))},
        "smt_control": read(root / CPU / "smt/control"),
        "smt_active": {"0": False, "1": True}.get(read(root / CPU / "smt/active") or ""),
        "online_cpus": len(online_cpus(root)),
        "microcode": sorted(set(re.findall(r"^microcode\s*: (\S+)", cpuinfo, re.MULTILINE))),
        "flags": sorted(SWITCHED_FLAGS.intersection(flags)),
        "features": list_features(_find_field(cpuinfo, "vendor_id"), _find_field(cpuinfo, "cpu family"), flags),
        "kvm": {name: read(root / f"sys/module/{module}/parameters/{name}") for name, module in KVM_PARAMETERS.items()},
        "kernel_log": kernel_log.read(root),
        "bios_version": dmi.version(root / "sys"),
        "per_process": _per_process(root),
    }
    return cast("State", {**state, **run_time.observe(root)})


def _find_field(cpuinfo: str, name: str) -> str | None:
    found = re.search(rf"^{name}\s*: (.*)", cpuinfo, re.MULTILINE)
    return found[1] if found else None


def _per_process(root: Path) -> dict[str, str | None]:
    status = fields(root / "proc/self/status", ":")
    return {control: status.get(field) for control, field in STATUS_FIELDS.items()}
