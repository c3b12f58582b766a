"""Turns a Windows host's raw readings into the running state that proofs and reports read."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from json import loads
from typing import Any

from ....module_utils.cmdline import TRIAL_OPTION
from ....module_utils.firmware.dmi import name_version
from ....module_utils.observe.machine import HYPERVISORS
from ....module_utils.records.state import State
from ....module_utils.records.survey import Identity, Processor, Topology
from ...common.systems import ARM, X86
from . import lines, probe, switches

Raw = Mapping[str, Any]
_ARCHITECTURES = {"AMD64": X86, "ARM64": ARM}
# Windows reports a hypervisor on real hardware too, as its own security uses one. So the maker's name decides.
_GUESTS = (*HYPERVISORS, "Google Compute Engine", "OpenStack", "HVM domU", "AHV", "Amazon EC2")


def running(raw: Raw) -> State:
    cpu, counts = processor(raw), topology(raw)
    words = probe.Words(_word(raw["control"], 0), _word(raw["control"], 1), _word(raw["shadow"], 0))
    found = probe.decode_properties(words, cpu["vendor"] or "", int(cpu["family"] or 0), int(cpu["model"] or 0))
    smt_active = counts["threads"] > counts["cores"]
    trial = loads(raw["trial"]) if raw["trial"] else {}
    # In a trial's boot the registry is stock again, and what counts is what it held at start-up.
    held = {name: _unsigned(value) for name, value in (trial["found"] if trial else raw["registry"]).items()}
    token = f"{TRIAL_OPTION}={trial['token']}" if trial else ""
    return {
        "boot_id": raw["boot_id"],
        "kernel": f"Windows {'.'.join(str(part) for part in (raw['build'], raw['update']) if part is not None)}",
        "arch": _ARCHITECTURES.get(raw["arch"], str(raw["arch"]).lower()),
        "cmdline": f"{switches.format_registry(held)} {token}".strip(),
        "vulnerabilities": {**lines.write_status_lines(found, smt_active)},
        "smt_control": None,
        "smt_active": smt_active,
        "online_cpus": counts["threads"],
        "microcode": sorted({*filter(None, map(revision, raw["revisions"]))}),
        "flags": probe.list_flags(words),
        "bios_version": dmi(raw)["bios_version"],
        "per_process": {"store_bypass": None, "indirect_branch": None},
        "governors": [],
        "turbo": None,
        "windows": {
            "words": asdict(words),
            "registry": held,
            "vendor": cpu["vendor"],
            "guest": hypervisor(raw) is not None,
            "tsx": not found["TsxDisabled"] if "TsxDisabled" in found else None,
            "bios_microcode": revision(raw["before"]),
        },
    }


def processor(raw: Raw) -> Processor:
    first = _first(raw["processors"])
    numbers = re.search(r"Family (\d+) Model (\d+) Stepping (\d+)", raw["identifier"] or "")
    family, model, stepping = numbers.groups() if numbers else (None, None, None)
    return {
        "name": _text(first.get("Name")) or "unknown",
        "vendor": _text(first.get("Manufacturer")),
        "family": family,
        "model": model,
        "stepping": stepping,
    }


def topology(raw: Raw) -> Topology:
    return {
        "sockets": len(raw["processors"]),
        "cores": sum(each["NumberOfCores"] or 0 for each in raw["processors"]),
        "threads": sum(each["NumberOfLogicalProcessors"] or 0 for each in raw["processors"]),
    }


def dmi(raw: Raw) -> dict[str, str | None]:
    computer, bios = _first(raw["computer"]), _first(raw["bios"])
    # SMBIOS has 255 for a release that is not known.
    numbers = [str(number) for number in raw.get("bios_release") or [] if number not in (None, 255)]
    vendor, release = _text(bios.get("Manufacturer")), ".".join(numbers) if len(numbers) == 2 else None
    return {
        "sys_vendor": _text(computer.get("Manufacturer")),
        "product_name": _text(computer.get("Model")),
        "bios_vendor": vendor,
        "bios_version": name_version(vendor, bios.get("SMBIOSBIOSVersion"), release),
    }


def identity(raw: Raw) -> Identity:
    product = _first(raw["product"])
    serials = [product.get("IdentifyingNumber"), _first(raw["board"]).get("SerialNumber")]
    return {"uuid": _text(product.get("UUID")), "serials": [*map(_text, serials)]}


def hypervisor(raw: Raw) -> str | None:
    names = dmi(raw)
    maker = f"{names['sys_vendor']} {names['product_name']}"
    found = next((name for name in _GUESTS if name in maker and ".metal" not in maker), None)
    return "Hyper-V" if found == "Virtual Machine" else found


def revision(digits: str) -> str | None:
    """Return a microcode revision.

    Of eight bytes, Intel uses the upper four and AMD the lower. Newer builds have four.
    """
    value = _word(digits, 1) or _word(digits, 0)
    # A guest is told that all bits are set.
    return f"{value:#x}" if value and value != 0xFFFFFFFF else None


def _word(digits: str, position: int) -> int | None:
    part = bytes.fromhex(digits)[4 * position : 4 * position + 4]
    return int.from_bytes(part, "little") if len(part) == 4 else None


def _unsigned(value: object) -> object:
    return value % 2**32 if isinstance(value, int) else value


def _first(instances: list[Raw]) -> Raw:
    return instances[0] if instances else {}


def _text(value: object) -> str | None:
    return " ".join(str(value or "").split()) or None
