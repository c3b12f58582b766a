"""Whether a config may leave a host less protected than stock. What is not known to be harmless counts as weaker."""

from collections.abc import Mapping
from typing import Any

from ....module_utils import cmdline
from ...axes.cmdline import entry
from ...common.config import Config, Switches
from ...mitigations import options
from ...mitigations.windows import switches
from .platforms import other_firmware

Survey = Mapping[str, Any]
# Each is the strictest value of its option, or the kernel's own choice.
_HARMLESS = {
    *("mitigations=auto", "mitigations=auto,nosmt", "nosmt", "nosmt=force", "tsx=off", "pti=on", "kpti=1", "kpti=on"),
    *("spectre_v2=on", "spectre_v2_user=on", "spectre_bhi=on", "spec_store_bypass_disable=on", "ssbd=force-on"),
    *("l1tf=full", "l1tf=full,force", "l1tf=flush,nosmt", "l1d_flush=on", "kvm_intel.vmentry_l1d_flush=always"),
    *(f"{name}=full{smt}" for name in ("mds", "tsx_async_abort", "mmio_stale_data") for smt in ("", ",nosmt")),
    *("retbleed=auto,nosmt", "gather_data_sampling=force", "kvm.nx_huge_pages=force", "reg_file_data_sampling=on"),
}
# Windows' switches that protect by being off.
_SAFER_OFF = ("smt", "tsx")


def weakens(config: Config, survey: Survey) -> bool:
    state = survey["state"]
    if config.windows is not None and _switches_weaken(config.windows, state["windows"]["registry"]):
        return True
    # A newer kernel may have been built without a mitigation.
    other_kernel = config.kernel not in (None, state["kernel"])
    return other_kernel or _options_weaken(config, state) or _is_older_microcode(config, state) or lasts(config, survey)


def lasts(config: Config, survey: Survey) -> bool:
    """Whether it may weaken the boots of the stock entry too."""
    if config.bios is None:
        return config.manual is not None
    only_turns_smt_off = config.smt is False and len(config.bios.settings) <= 1
    return other_firmware(config, survey) is not None or not (only_turns_smt_off or not config.bios.settings)


def _options_weaken(config: Config, state: Mapping[str, Any]) -> bool:
    if config.cmdline is None:
        return False
    replaced = entry.edits(config)[0]
    stock = {cmdline.canonical(token) for token in cmdline.kernel_part(cmdline.split(state["cmdline"]))}
    asked = {cmdline.canonical(token) for token in config.cmdline}
    dropped = {token for token in stock - asked if cmdline.parse_name(token) in replaced}
    dropped -= {"mitigations=auto", "mitigations=off"}
    return bool(asked - stock - _HARMLESS) or not all(map(_only_turns_off, dropped))


def _only_turns_off(token: str) -> bool:
    effect = options.effect_of(token)
    return bool(effect and effect.stops and not effect.starts and token not in _HARMLESS)


def _is_older_microcode(config: Config, state: Mapping[str, Any]) -> bool:
    if config.microcode is None:
        return False
    running = [int(revision, 16) for revision in state["microcode"]]
    return config.microcode.revision is None or not running or config.microcode.revision < max(running)


def _switches_weaken(chosen: Switches, registry: Mapping[str, Any]) -> bool:
    stock = {name: registry.get(name) for name in switches.NAMES}
    before, after = _strengths(stock), _strengths(stock | switches.encode(chosen))
    return any(after[name] < before[name] for name in before)


def _strengths(registry: Mapping[str, Any]) -> dict[str, int]:
    """By switch: 2 where it protects, 0 where it does not, and 1 where the edition of Windows decides."""
    override, mask = (value if isinstance(value, int) else 0 for value in map(registry.get, switches.NAMES[:2]))
    positions = {name: switch.usually for name, switch in switches.known().items()} | switches.decode(override, mask)
    positions["tsx"] = not registry.get(switches.DISABLE_TSX)
    return {
        name: 1 if position == switches.DEFAULT else 2 * (position != (name in _SAFER_OFF))
        for name, position in positions.items()
    }
