"""The mitigations that cost a host time, grouped into parts that can each be turned off."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ...module_utils.records.state import State
from ..common.systems import ARM, X86
from ..common.text import read_yaml
from . import controls
from .catalogue import catalogue
from .running import has_feature, read_state
from .status import Reading

# These lines change as KVM is loaded and used.
FOLLOW_KVM = ("l1tf", "itlb_multihit")


@dataclass(frozen=True)
class Part:
    name: str
    # The vulnerabilities of this CPU that it covers, and the options that turn it off.
    members: list[str]
    switches: list[str]


def list_architectures() -> list[str]:
    return list(_data()["switches"])


def list_switches(reading: Reading, state: State) -> list[str]:
    """List the options that turn a mitigation off. There are none if it cannot run, or cannot be stopped."""
    arch = state["arch"]
    if not reading.running and (not reading.affected or (reading.free and not _is_dormant(reading, arch))):
        return []
    general = catalogue().vulnerability(reading.name).switch_off if arch == X86 else None
    listed = _data()["switches"].get(arch, {}).get(reading.name, [general] if general else [])
    present = [token for token in listed if not controls.explain_absence(token, state)]
    # Where the CPU needs nothing against Spectre v2 itself, only BHB's own option stops anything.
    return [] if present != listed and "CSV2" in reading.meaning else present


def list_parts_in_use(state: State, all_off: bool = False) -> list[Part]:
    """List the parts that run. With `all_off`, the state is from mitigations=off: list those that would run."""
    readings, arch = read_state(state), state["arch"]
    found = []
    for name, members in _group_members(readings, state).items():
        present = [readings[each] for each in members if each in readings and list_switches(readings[each], state)]
        if any(_costs(each, arch) or (all_off and _would_cost(each, state)) for each in present):
            options = [option for each in present for option in list_switches(each, state)]
            found.append(Part(name, [each.name for each in present], options))
    return found


def list_all_off(state: State) -> list[str]:
    """Return the options for no mitigations at all. On arm64, KASLR keeps KPTI on under mitigations=off."""
    meltdown = read_state(state).get("meltdown")
    return ["mitigations=off", *(list_switches(meltdown, state) if meltdown and state["arch"] == ARM else [])]


def is_on_request_only(reading: Reading, arch: str) -> bool:
    """Return whether only processes that ask for it pay. On Arm, the same words can mean that all do."""
    return arch == X86 and reading.meaning.endswith("via prctl")


def _costs(reading: Reading, arch: str) -> bool:
    return reading.running and not reading.locked and not is_on_request_only(reading, arch)


def _would_cost(reading: Reading, state: State) -> bool:
    arch = state["arch"]
    if "VMX disabled" in (reading.raw or "") and not state.get("kvm", {}).get("nx_huge_pages"):
        return False  # KVM is not loaded
    return _is_dormant(reading, arch) and (arch, reading.name) != (X86, "spec_store_bypass")


def _is_dormant(reading: Reading, arch: str) -> bool:
    return arch in _data()["dormant"] and bool(re.search(_data()["dormant"][arch], reading.meaning))


def _group_members(readings: Mapping[str, Reading], state: State) -> dict[str, list[str]]:
    lines = {name: reading.meaning for name, reading in readings.items() if reading.affected}
    moved = []
    if "spec_rstack_overflow" in lines or re.search(_data()["amd_retbleed"], lines.get("retbleed", "")):
        moved.append("retbleed")
        if "vmscape" in lines and (readings["vmscape"].locked or has_feature(state, "srso_user_kernel_no")):
            moved.append("vmscape")
    parts = {name: [each for each in members if each not in moved] for name, members in _data()["parts"].items()}
    return {name: sorted([*own, *moved]) if "spec_rstack_overflow" in own else own for name, own in parts.items()}


@cache
def _data() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yml"))
