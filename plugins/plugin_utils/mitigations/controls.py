"""Whether a kernel has an option. A kernel ignores an option that it lacks, usually without any message."""

import re
from collections.abc import Mapping

from ...module_utils import cmdline
from ...module_utils.records.state import State
from ..common.systems import X86
from ..common.text import some
from . import options
from .catalogue import Effect, catalogue
from .running import find_in_log
from .status import NOT_AFFECTED, Reading

ATTACK_VECTORS_SINCE = "6.17"
ATTACK_VECTORS_LOG = "Enabled attack vectors"


def explain_absence(token: str, state: State) -> str | None:
    """Say why the kernel does not have a mitigation option, if it does not."""
    effect, name = options.find_effect(token), cmdline.parse_name(token)
    if effect is None:
        return None
    if not _is_for_architecture(name, state["arch"]):
        return f"{state['arch']} has no such option"
    if name == "mitigations" and options.list_vectors_off(token) and not has_attack_vectors(state):
        return f"attack vectors came with Linux {ATTACK_VECTORS_SINCE} for x86, and this is {_describe(state)}"
    lines = state["vulnerabilities"]
    if unknown := [each for each in (*effect.asks_for, *effect.stops) if each not in lines]:
        return f"this kernel does not know {some(unknown)}"
    # Kernels name BHI in every line but the short ones, which warn of eBPF or LFENCE.
    if name == "spectre_bhi" and not re.search("BHI|eBPF|LFENCE$|^Not affected", lines.get("spectre_v2") or ""):
        return "this kernel does not know BHI"
    if effect.since and is_older(state, effect.since) and not may_have_backports(state):
        return f"it came with Linux {effect.since}, and this is {state['kernel']}"
    if effect.until and not is_older(state, effect.until):
        return f"it went with Linux {effect.until}, and this is {state['kernel']}"
    return None


def is_missed(token: str, effect: Effect, state: State, readings: Mapping[str, Reading]) -> bool:
    """Return whether it matters that the kernel lacks this option.

    It does not matter if the option is another architecture's, and is for a flaw that this CPU does not have.
    """
    if effect.acts_on_any_cpu or (cmdline.parse_name(token) == "mitigations"):
        return True
    if _is_for_architecture(cmdline.parse_name(token), state["arch"]):
        return bool(effect.asks_for)
    return any(name in readings and readings[name].status != NOT_AFFECTED for name in effect.asks_for)


def has_attack_vectors(state: State) -> bool:
    """Return whether the kernel has attack vectors. Such a kernel logs them at boot, so a backport is found too."""
    if state["arch"] != X86:
        return False
    if find_in_log(state, ATTACK_VECTORS_LOG):
        return True
    return not is_older(state, ATTACK_VECTORS_SINCE)


def is_older(state: State, version: str) -> bool:
    return _parse_version(state["kernel"] or "") < _parse_version(version)


def may_have_backports(state: State) -> bool:
    return bool(re.search(catalogue().backporting, state["kernel"] or ""))


def _is_for_architecture(name: str, arch: str) -> bool:
    known = catalogue()
    if arch == X86:
        return name not in known.not_on_x86
    return all(name in names for start, names in known.architectures.items() if arch.startswith(start))


def _describe(state: State) -> str:
    return str(state["kernel"]) if state["arch"] == X86 else str(state["arch"])


def _parse_version(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release)[:2]))
