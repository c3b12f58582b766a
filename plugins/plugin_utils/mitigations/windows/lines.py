"""Windows' mitigation properties, written as Linux status lines, so that the same code reads both systems."""

from collections.abc import Mapping

from . import probe

NOT_ACTIVE = "Microcode present but mitigation not active"
NO_MICROCODE = "Vulnerable: No microcode"
NO_UPDATE = "this Windows lacks the update"
_NOT_AFFECTED, _OFF, _CLEARING = "Not affected", "Vulnerable: Mitigation not active", "Mitigation: Clear CPU buffers"
_CUT_SHORT = "Unknown: the output does not say"
# For each verdict property: Linux's name, and what runs when it is mitigated.
_BY_VERDICT = {
    "BranchConfusionStatus": ("retbleed", "Branch confusion mitigation"),
    "GdsStatus": ("gather_data_sampling", "Microcode"),
    "SrsoStatus": ("spec_rstack_overflow", "Return address mitigation"),
    "RfdsStatus": ("reg_file_data_sampling", "Clear Register File"),
}

Found = Mapping[str, bool | str]


def write_status_lines(found: Found, smt_active: bool | None = None) -> dict[str, str]:
    """Return a line for each vulnerability that Windows reports. It reports nothing of some, such as Spectre v1."""
    clearing = _CLEARING + {True: "; SMT vulnerable", False: "; SMT disabled", None: ""}[smt_active]
    mds = found.get("MDSWindowsSupportEnabled")
    taa = "Mitigation: TSX disabled" if found.get("TsxDisabled") else clearing
    mmio = [found.get(f"{name}HardwareVulnerable") for name in ("SBDRSSDP", "FBSDP", "PSDP")]
    lines = {
        "spectre_v2": _write_spectre_v2(found),
        "meltdown": _write_meltdown(found),
        "spec_store_bypass": _write_store_bypass(found),
        "l1tf": _write_by_prefix(found, "L1TF", found.get("L1TFHardwareVulnerable"), "Mitigation: PTE Inversion"),
        "mds": _write_by_prefix(found, "MDS", found.get("MDSHardwareVulnerable"), clearing),
        "mmio_stale_data": _write_by_prefix(found, "FBClear", any(mmio) or (None if None in mmio else False), clearing),
        "tsx_async_abort": _write_line(found.get("TaaHardwareVulnerable"), None, found.get("TsxDisabled") or mds, taa),
    }
    for key, (name, mechanism) in _BY_VERDICT.items():
        lines[name] = _write_verdict(str(found[key]), mechanism) if key in found else None
    return {name: line for name, line in sorted(lines.items()) if line}


def _write_spectre_v2(found: Found) -> str | None:
    if found.get("BTIWindowsSupportEnabled"):
        mechanism = "Retpoline" if found.get("BTIKernelRetpolineEnabled") else "Branch prediction barriers"
        parts = [f"{mechanism} + Enhanced IBRS" if found.get("EnhancedIbrs") else mechanism]
        if "UserToKernel" in found:
            parts.append(f"user to kernel: {'on' if found['UserToKernel'] else 'off'}")
        if found.get("BhbEnabled"):
            parts.append("BHI: on")
        elif found.get("BhbDisabledSystemPolicy") or found.get("BhbDisabledNoHardwareSupport"):
            parts.append("BHI: Vulnerable")
        return f"Mitigation: {'; '.join(parts)}"
    if found.get("BTIWindowsSupportPresent") is False:
        return f"Vulnerable: {NO_UPDATE}"
    if "BTIWindowsSupportEnabled" not in found:
        return _CUT_SHORT if any(name.startswith("BTI") for name in found) else None
    policy = " (disabled by system policy)" if found.get("BTIDisabledBySystemPolicy") else ""
    if "BTIHardwarePresent" not in found:
        return _OFF + policy
    return (f"Vulnerable: {NOT_ACTIVE}" if found["BTIHardwarePresent"] else NO_MICROCODE) + policy


def _write_meltdown(found: Found) -> str | None:
    required, protected = found.get("KVAShadowRequired"), found.get("RdclHardwareProtected")
    if found.get("KVAShadowWindowsSupportEnabled"):
        pcid = found.get("KVAShadowPcidEnabled")
        return "Mitigation: KVA shadow" + ("" if pcid is None else " with PCID" if pcid else " without PCID")
    if required is False and protected is False:
        # AMD's CPUs are immune without claiming it. Intel's that do not claim it are open to MDS as well.
        if not any(found.get(f"{name}HardwareVulnerable") for name in ("MDS", "L1TF", "SBDRSSDP", "FBSDP", "PSDP")):
            return _NOT_AFFECTED
        return "Unknown: the CPU claims no immunity, yet Windows sees no need for KVA shadow"
    return _write_by_prefix(found, "KVAShadow", not protected if protected is not None else required, "")


def _write_store_bypass(found: Found) -> str | None:
    line = _write_line(
        found.get("SSBDHardwareVulnerable"),
        found.get("SSBDWindowsSupportPresent"),
        found.get("SSBDWindowsSupportEnabledSystemWide"),
        "Mitigation: Speculative Store Bypass disabled",
    )
    if line != _OFF or "SSBDHardwarePresent" not in found:
        return line
    return f"Vulnerable: {NOT_ACTIVE} system-wide" if found["SSBDHardwarePresent"] else NO_MICROCODE


def _write_by_prefix(found: Found, prefix: str, affected: object, mitigated: str) -> str | None:
    supported, enabled = (found.get(f"{prefix}WindowsSupport{what}") for what in ("Present", "Enabled"))
    return _write_line(affected, supported, enabled, mitigated)


def _write_line(affected: object, supported: object, enabled: object, mitigated: str) -> str | None:
    """Return a status line. The first three arguments are true, false, or None if Windows does not report them."""
    if affected is False:
        return _NOT_AFFECTED
    if supported is False:
        return f"{'Vulnerable' if affected else 'Unknown'}: {NO_UPDATE}"
    if affected is None and supported is None:
        return None
    if enabled:
        return mitigated
    return _OFF if affected and enabled is False else _CUT_SHORT


def _write_verdict(verdict: str, mechanism: str) -> str:
    lines = {
        probe.LOCKED: f"Mitigation: {mechanism} (locked)",
        probe.MITIGATED: f"Mitigation: {mechanism}",
        probe.IMMUNE: _NOT_AFFECTED,
        probe.DISABLED: _OFF,
        probe.UNSUPPORTED: NO_MICROCODE,
    }
    return next((line for ending, line in lines.items() if verdict.upper().endswith(ending)), f"Unknown: {verdict}")
