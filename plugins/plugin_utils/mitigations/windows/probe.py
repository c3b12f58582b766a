"""Decodes the kernel's speculation-control bits into the properties of Get-SpeculationControlSettings."""

from dataclasses import dataclass

from ...common.systems import AMD, INTEL

UNSUPPORTED, DISABLED, IMMUNE, MITIGATED, LOCKED = VERDICTS = (
    "MITIGATION_UNSUPPORTED",
    "MITIGATION_DISABLED",
    "HARDWARE_IMMUNE",
    "MITIGATED",
    "MITIGATED_AND_LOCKED",
)
# A property that is left out was not reported.
Properties = dict[str, bool | str]

# Family 6 models. The first Atoms do not speculate; later ones and Xeon Phi do, but not through an absent page.
_IN_ORDER = {0x1C, 0x26, 0x27, 0x35, 0x36}
_NO_L1TF = {0x37, 0x4A, 0x4C, 0x4D, 0x57, 0x5A, 0x5C, 0x5F, 0x75, 0x7A, 0x85}
# For each verdict in the second word: the bit that says it is reported, its first bit, and its width.
_VERDICTS = {"BranchConfusion": (10, 8, 2), "Gds": (13, 14, 3), "Srso": (17, 18, 2), "Rfds": (22, 23, 2)}


@dataclass(frozen=True)
class Words:
    """NtQuerySystemInformation's classes 201 and 196. None where this Windows is too old to have one."""

    control: int | None
    control2: int | None
    shadow: int | None


def decode_properties(words: Words, vendor: str, family: int = 0, model: int = 0) -> Properties:
    intel_model = model if (vendor, family) == (INTEL, 6) else 0
    first, second = words.control or 0, words.control2 or 0
    found: Properties = {"BTIWindowsSupportPresent": words.control is not None}
    if words.control is not None:
        found |= _decode_branch_bits(first, second, vendor)
    found |= _decode_sampling_bits(first, second, vendor) | _decode_shadow_bits(
        words.shadow, vendor == INTEL and intel_model not in _IN_ORDER
    )
    if _bit(second, 11) and vendor == INTEL:
        found["RdclHardwareProtected"] = _bit(second, 12)
    immune = found.get("RdclHardwareProtected") or (_bit(first, 17) and _bit(first, 18)) or intel_model in _NO_L1TF
    found["L1TFHardwareVulnerable"] = vendor == INTEL and bool(found["KVAShadowRequired"]) and not immune
    for name, (reported, start, width) in _VERDICTS.items():
        # On Intel, branch confusion is covered by Spectre v2's mitigation, and its bits mean nothing.
        if _bit(second, reported) and (name != "BranchConfusion" or vendor == AMD):
            verdict = second >> start & (2**width - 1)
            found[f"{name}Status"] = VERDICTS[verdict] if verdict < len(VERDICTS) else str(verdict)
    return found


def list_flags(words: Words) -> list[str]:
    """List the CPU flags that the words show, by Linux's names.

    PCID and INVPCID show only while KVA shadow uses them.
    """
    shadow, first = words.shadow or 0, words.control or 0
    seen = {
        "pti": _bit(shadow, 0),
        "pcid": _bit(shadow, 2),
        "invpcid": _bit(shadow, 3),
        "ibrs": _bit(first, 5),
        "stibp": _bit(first, 6),
        "ssbd": _bit(first, 9),
    }
    return sorted(flag for flag, present in seen.items() if present)


def _decode_branch_bits(first: int, second: int, vendor: str) -> Properties:
    enabled = _bit(first, 0)
    return {
        "BTIHardwarePresent": _bit(first, 3) or _bit(first, 4),
        "BTIWindowsSupportEnabled": enabled,
        "BTIDisabledBySystemPolicy": not enabled and _bit(first, 1),
        "BTIDisabledByNoHardwareSupport": not enabled and _bit(first, 2),
        "BTIKernelRetpolineEnabled": _bit(first, 14),
        "EnhancedIbrs": _bit(first, 16),
        "BhbEnabled": _bit(second, 5),
        "BhbDisabledSystemPolicy": _bit(second, 6),
        "BhbDisabledNoHardwareSupport": _bit(second, 7),
        **({"UserToKernel": not _bit(first, 13)} if vendor == AMD else {}),
    }


def _decode_sampling_bits(first: int, second: int, vendor: str) -> Properties:
    found: Properties = {
        "SSBDWindowsSupportPresent": _bit(first, 8),
        "MDSWindowsSupportPresent": _bit(first, 26),
        "FBClearWindowsSupportPresent": _bit(second, 4),
    }
    if _bit(first, 8):
        found["SSBDHardwarePresent"] = _bit(first, 9)
        found["SSBDWindowsSupportEnabledSystemWide"] = _bit(first, 10)
        found["SSBDHardwareVulnerable"] = _bit(first, 12)
    if _bit(first, 26) or vendor != INTEL:
        found["MDSHardwareVulnerable"] = vendor == INTEL and not _bit(first, 24)
        found["MDSWindowsSupportEnabled"] = _bit(first, 25)
    if _bit(first, 29):
        found["TsxDisabled"] = _bit(first, 27)
        found["TaaHardwareVulnerable"] = vendor == INTEL and not _bit(first, 30)
    if _bit(second, 4) or vendor != INTEL:
        for bit, name in enumerate(("SBDRSSDP", "FBSDP", "PSDP")):
            found[f"{name}HardwareVulnerable"] = vendor == INTEL and not _bit(second, bit)
        found["FBClearWindowsSupportEnabled"] = _bit(second, 3)
    return found


def _decode_shadow_bits(word: int | None, probably_needed: bool) -> Properties:
    bits = word or 0
    inverted = _bit(bits, 0) and bool(bits >> 6 & 0x3F)
    return {
        "KVAShadowWindowsSupportPresent": word is not None,
        "KVAShadowRequired": _bit(bits, 4) if _bit(bits, 5) else probably_needed,
        "KVAShadowWindowsSupportEnabled": _bit(bits, 0),
        "KVAShadowPcidEnabled": _bit(bits, 2) and _bit(bits, 3),
        "L1TFWindowsSupportPresent": inverted or _bit(bits, 12) or _bit(bits, 13),
        "L1TFWindowsSupportEnabled": inverted,
    }


def _bit(word: int, number: int) -> bool:
    return bool(word >> number & 1)
