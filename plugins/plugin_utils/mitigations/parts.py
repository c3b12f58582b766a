"""The mitigations that one host pays for, as parts that can each be turned off."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..model.cpus import X86
from ..model.text import read_yaml
from .catalogue import catalogue
from .status import Reading

# These lines change as KVM is loaded and used.
FOLLOW_KVM = ("l1tf", "itlb_multihit")


@dataclass(frozen=True)
class Part:
    name: str
    # The vulnerabilities of this CPU that it covers, and the options that turn it off.
    members: list[str]
    switches: list[str]


def architectures() -> list[str]:
    return list(_data()["switches"])


def switches(reading: Reading, arch: str) -> list[str]:
    """The options that turn this mitigation off; none where the CPU lacks the flaw or nothing can run."""
    if not reading.affected or (reading.free and not _is_dormant(reading, arch)):
        return []
    general = catalogue().vulnerability(reading.name).switch_off if arch == X86 else None
    return list(_data()["switches"].get(arch, {}).get(reading.name, [general] if general else []))


def in_use(readings: Mapping[str, Reading], arch: str, all_off: bool = False) -> list[Part]:
    """The parts that run. With `all_off`, the readings are from mitigations=off, and the parts would run."""
    found = []
    for name, members in _members(readings).items():
        present = [readings[each] for each in members if each in readings and switches(readings[each], arch)]
        if any(_would_cost(each, arch) if all_off else _costs(each, arch) for each in present):
            options = [option for each in present for option in switches(each, arch)]
            found.append(Part(name, [each.name for each in present], options))
    return found


def on_request_only(reading: Reading, arch: str) -> bool:
    """On Arm the same words can mean a call to firmware at every entry to the kernel."""
    return arch == X86 and (reading.raw or "").endswith("via prctl")


def _costs(reading: Reading, arch: str) -> bool:
    return reading.running and not reading.locked and not on_request_only(reading, arch)


def _would_cost(reading: Reading, arch: str) -> bool:
    return _is_dormant(reading, arch) and (arch, reading.name) != (X86, "spec_store_bypass")


def _is_dormant(reading: Reading, arch: str) -> bool:
    return arch in _data()["dormant"] and bool(re.search(_data()["dormant"][arch], reading.raw or ""))


def _members(readings: Mapping[str, Reading]) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = _data()["parts"]
    retbleed, srso = readings.get("retbleed"), readings.get("spec_rstack_overflow")
    if not retbleed or not ((srso and srso.affected) or re.search(_data()["amd_retbleed"], retbleed.raw or "")):
        return parts
    return {
        name: ["retbleed", *members] if "spec_rstack_overflow" in members else [m for m in members if m != "retbleed"]
        for name, members in parts.items()
    }


@cache
def _data() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yml"))
