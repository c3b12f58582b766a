"""Describe the host's hardware and operating system."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import CPU, ROOT, fields, read
from .state import online_cpus

if TYPE_CHECKING:
    from ..records.survey import Machine, Topology, Virtualisation

DMI_FIELDS = ("sys_vendor", "product_name", "bios_vendor", "bios_version", "bios_date")
# DMI names, for guests that x86's `hypervisor` flag does not name or that lack the flag.
HYPERVISORS = ("QEMU", "KVM", "VMware", "VirtualBox", "Xen", "Parallels", "Virtual Machine")
PARAVIRTUAL_CLOCKS = {"kvm-clock": "KVM", "hyperv": "Hyper-V", "xen": "Xen"}


def describe(root: Path = ROOT) -> Machine:
    cpuinfo = fields(root / "proc/cpuinfo", ":")
    flags = cpuinfo.get("flags", "").split()
    dmi = {field: read(root / "sys/class/dmi/id" / field) for field in DMI_FIELDS}
    release = fields(root / "etc/os-release", "=")
    return {
        "cpu": {
            "name": _name_cpu(cpuinfo),
            "vendor": cpuinfo.get("vendor_id"),
            "family": cpuinfo.get("cpu family"),
            "model": cpuinfo.get("model"),
            "stepping": cpuinfo.get("stepping"),
            "flags": flags,
        },
        "topology": _read_topology(root),
        "memory_mib": read_memory_mib(root),
        "dmi": dmi,
        "system": release.get("PRETTY_NAME"),
        "system_ids": f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split(),
        "container": in_container(root),
        **_detect_hypervisor(root, flags, dmi),
    }


def read_memory_mib(root: Path = ROOT) -> int:
    return int(fields(root / "proc/meminfo", ":").get("MemTotal", "0").split()[0]) // 1024


def _name_cpu(cpuinfo: dict[str, str]) -> str:
    if "CPU part" in cpuinfo:
        return f"Arm implementer {cpuinfo.get('CPU implementer')} part {cpuinfo['CPU part']}"
    return re.sub(r"\s+", " ", cpuinfo.get("model name") or cpuinfo.get("cpu") or os.uname().machine)


def _read_topology(root: Path) -> Topology:
    folders = [root / CPU / f"cpu{cpu}/topology" for cpu in online_cpus(root)]
    return {
        "sockets": len({read(folder / "physical_package_id") for folder in folders}),
        "cores": len({read(folder / "thread_siblings_list") for folder in folders}),
        "threads": len(folders),
    }


def in_container(root: Path) -> bool:
    return any((root / mark).exists() for mark in (".dockerenv", "run/.containerenv", "run/systemd/container"))


def _detect_hypervisor(root: Path, flags: list[str], dmi: dict[str, str | None]) -> Virtualisation:
    maker = f"{dmi['sys_vendor']} {dmi['product_name']}"
    named = next((name for name in HYPERVISORS if name in maker), None)
    if named is None and "hypervisor" not in flags:
        return {"hypervisor": None, "emulated": False}
    clocks = read(root / "sys/devices/system/clocksource/clocksource0/available_clocksource") or ""
    by_clock = next((name for clock, name in PARAVIRTUAL_CLOCKS.items() if clock in clocks), None)
    # An x86 QEMU with no hypervisor's clock behind it is translating every instruction.
    emulated = named == "QEMU" and by_clock is None and bool(flags)
    return {"hypervisor": by_clock or named or "unknown", "emulated": emulated}
