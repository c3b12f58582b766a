"""What a machine really runs: its status lines, corrected by the rest of its state.

A state that the first release stored has no `features`, `kvm` or `kernel_log`.
"""

import re
from dataclasses import replace

from ...module_utils import cmdline
from ...module_utils.observe.state import list_features
from ...module_utils.records.state import State
from ...module_utils.records.survey import Machine
from ..common.systems import ARM
from . import options
from .status import NOT_AFFECTED, Reading, read, read_all


def read_state(state: State) -> dict[str, Reading]:
    readings = read_all(state["vulnerabilities"])
    for name, correct in _CORRECTIONS.items():
        if name in readings:
            readings[name] = correct(readings[name], state)
    return readings


def add_features(state: State, machine: Machine | None) -> State:
    """Return a state with the features of its survey's CPU, if it has none of its own."""
    if "features" in state or not machine:
        return state
    cpu = machine["cpu"]
    return {**state, "features": list_features(cpu.get("vendor"), cpu.get("family"), cpu["flags"])}


def has_feature(state: State, name: str) -> bool:
    return name in state.get("features", ()) or name in state.get("flags", ())


def find_in_log(state: State, pattern: str) -> str | None:
    log = state.get("kernel_log")
    return next((line for line in log.get("lines", ()) if re.search(pattern, line)), None) if log else None


def has_whole_log(state: State) -> bool:
    log = state.get("kernel_log")
    return bool(log and log.get("whole"))


def has_flag(state: State, flag: str) -> bool | None:
    """Return whether the CPU has a flag, or None if that is unknown. arm64 shows `pti` only in the kernel's log."""
    if state.get("arch") == ARM and flag == "pti":
        return bool(find_in_log(state, "page table isolation")) if has_whole_log(state) else None
    return flag in state.get("flags", ())


def _reread(reading: Reading, meaning: str, note: str) -> Reading:
    return replace(read(reading.name, meaning), raw=reading.raw, steady=reading.steady, known=reading.known, note=note)


def _correct_meltdown(reading: Reading, state: State) -> Reading:
    if reading.status == NOT_AFFECTED and has_flag(state, "pti"):
        return replace(reading, running=True, note="page-table isolation is on all the same")
    return reading


def _correct_itlb_multihit(reading: Reading, state: State) -> Reading:
    """Rate the line by KVM's parameter. Before Linux 6.12, the line says "VMX disabled" until a guest starts."""
    if "VMX disabled" not in reading.meaning:
        return reading
    parameter = state.get("kvm", {}).get("nx_huge_pages")
    if parameter == "Y":
        return _reread(reading, "KVM: Mitigation: Split huge pages", "KVM splits huge pages once a guest runs")
    if parameter or _turns_nx_huge_pages_off(state.get("cmdline", "")):
        return _reread(reading, "KVM: Vulnerable", "KVM's nx_huge_pages is off")
    return reading


def _turns_nx_huge_pages_off(line: str) -> bool:
    tokens = cmdline.split(line)
    asked = options.find_effect(f"kvm.nx_huge_pages={cmdline.last_value(tokens, 'kvm.nx_huge_pages')}")
    if asked and asked.kvm:
        return asked.kvm["nx_huge_pages"] != "Y"
    return options.has_mitigations_off(tokens)


def _correct_retbleed(reading: Reading, state: State) -> Reading:
    # Older kernels say Vulnerable after retbleed=off, and keep Enhanced IBRS on.
    enhanced = read("spectre_v2", state["vulnerabilities"].get("spectre_v2")).meaning.startswith("Mitigation: Enhanced")
    if reading.meaning == "Vulnerable" and enhanced and has_feature(state, "intel"):
        return _reread(reading, "Mitigation: Enhanced IBRS", "Enhanced IBRS covers it")
    # Older kernels take retbleed=stuff on any CPU.
    if "Stuffing" in reading.meaning and has_feature(state, "amd"):
        return _reread(reading, "Vulnerable: Stuffing on AMD", "stuffing protects only Intel's CPUs")
    return reading


def _correct_tsa(reading: Reading, state: State) -> Reading:
    """Mark the buffer clearing as running in a guest. On bare metal, the same line means that nothing runs."""
    if "attempted" in reading.meaning and has_feature(state, "hypervisor"):
        return replace(reading, running=True, note="a guest clears the buffers all the same")
    return reading


_CORRECTIONS = {
    "meltdown": _correct_meltdown,
    "itlb_multihit": _correct_itlb_multihit,
    "retbleed": _correct_retbleed,
    "tsa": _correct_tsa,
}
