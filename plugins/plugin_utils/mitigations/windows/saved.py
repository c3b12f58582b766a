"""Saved output of Get-SpeculationControlSettings: its sentences, its list of properties, or those as JSON."""

import re
from collections.abc import Iterator

from ...common.errors import InputError
from . import lines
from .probe import Properties

_SIGNS = re.compile(
    r"Speculation\s+control\s+settings\s+for|Windows\s+OS\s+support\s+for|\b(BTI|KVAShadow)(Hardware|Windows|Required)",
    re.IGNORECASE,
)
_PROPERTY = re.compile(
    r"\b((?:BTI|KVAShadow|Rdcl|SSBD|L1TF|MDS|FBClear|SBDRSSDP|FBSDP|PSDP|Bhb|BranchConfusion|Gds|Srso|Rfds)\w{1,40})"
    r'"? ?[:=] ?"?(true\b|false\b|SYSTEM_SPECULATION_\w+|UNKNOWN_VALUE)',
    re.IGNORECASE,
)
_BTI, _SSBD = "branch target injection mitigation", "speculative store bypass disable"
_SUPPORTED = {
    _BTI: "BTI",
    "kernel VA shadow": "KVAShadow",
    "rogue data cache load mitigation": "KVAShadow",
    _SSBD: "SSBD",
    "L1 terminal fault mitigation": "L1TF",
    "MDS mitigation": "MDS",
    **{f"{name} mitigation": "FBClear" for name in ("SBDR", "FBSDP", "PSDP")},
}
_AFFECTED = {
    "speculative store bypass": "SSBD",
    "L1 terminal fault": "L1TF",
    "SBDR": "SBDRSSDP",
    **{name: name for name in ("MDS", "FBSDP", "PSDP")},
}
_SENTENCES = {
    **{
        f"Windows OS support for {what} is {state.lower()}": f"{prefix}WindowsSupport{state}"
        for what, prefix in _SUPPORTED.items()
        for state in ("Present", "Enabled")
    },
    **{f"Hardware is vulnerable to {what}": f"{prefix}HardwareVulnerable" for what, prefix in _AFFECTED.items()},
    f"Hardware support for {_BTI} is present": "BTIHardwarePresent",
    f"{_BTI} is disabled by system policy": "BTIDisabledBySystemPolicy",
    f"Hardware support for {_SSBD} is present": "SSBDHardwarePresent",
    f"{_SSBD} is enabled system-wide": "SSBDWindowsSupportEnabledSystemWide",
    "Hardware requires kernel VA shadowing": "KVAShadowRequired",
    "PCID optimization is enabled": "KVAShadowPcidEnabled",
    "PCID performance optimization is enabled": "KVAShadowPcidEnabled",
}
_DENIED = {"Hardware is vulnerable to rogue data cache load": "RdclHardwareProtected"}
# The properties that have no sentence.
_LISTED_ONLY = (
    *("BTIKernelRetpolineEnabled", "BhbEnabled", "BhbDisabledSystemPolicy", "BhbDisabledNoHardwareSupport"),
    *("BranchConfusionStatus", "GdsStatus", "SrsoStatus", "RfdsStatus"),
)
_NAMES = {name.lower(): name for name in (*_SENTENCES.values(), *_DENIED.values(), *_LISTED_ONLY)}


def recognises(text: str) -> bool:
    return bool(_SIGNS.search(text))


def parse(text: str) -> dict[str, str]:
    """Return each vulnerability's line."""
    found = lines.write_status_lines(read_properties(text))
    if not found:
        raise InputError(
            "it has none of Get-SpeculationControlSettings' results. "
            "Save them with: Get-SpeculationControlSettings *> state.txt",
            code="no-status-lines",
        )
    return found


def read_properties(text: str) -> Properties:
    found: Properties = {}
    # A console wraps its lines anywhere, and a redirected Write-Host puts each value on a line of its own.
    for name, value in _find_properties(" ".join(text.split())):
        if found.setdefault(name, value) != value:
            raise InputError(
                f"it has both {found[name]} and {value} for {name}. Save one host's state per file",
                code="several-hosts",
            )
    return found


def _find_properties(text: str) -> Iterator[tuple[str, bool | str]]:
    for sentence, name in (_SENTENCES | _DENIED).items():
        for word in re.findall(rf"{re.escape(sentence)} ?: ?(true|false)\b", text, re.IGNORECASE):
            yield name, (word.lower() == "true") != (sentence in _DENIED)
    for typed, word in _PROPERTY.findall(text):
        known = _NAMES.get(typed.lower(), "")
        if known and known.endswith("Status") != (word.lower() in ("true", "false")):
            yield known, {"true": True, "false": False}.get(word.lower(), word.upper())
