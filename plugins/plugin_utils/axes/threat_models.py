"""The `threat_models` preset: for each model, the mitigations that it needs and no others."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..mitigations import parts, threats
from ..mitigations.status import Reading, read_all
from ..mitigations.threats import CROSS_THREAD, ThreatModel
from ..model.config import Config
from ..model.cpus import X86
from .written import Written

# Nothing short of a boot shows whether a kernel has an option, so a backport counts as an older kernel.
ATTACK_VECTORS_SINCE = (6, 17)
BHI_VMEXIT_SINCE = (6, 11)
# KVM's huge pages are outside the controls, and VMSCAPE joined them a release late.
_BESIDE_VECTORS = ("itlb_multihit", "vmscape")


def outline() -> list[Config]:
    return [*(Config(model.title, []) for model in threats.models().values()), Config("Stock")]


def write(state: Mapping[str, Any]) -> Written:
    readings, arch = read_all(state["vulnerabilities"]), state["arch"]
    version = tuple(map(int, re.findall(r"\d+", state["kernel"] or "")[:2]))
    controls = arch == X86 and version >= ATTACK_VECTORS_SINCE
    configs = [
        Config(model.title, [*(_vectors(model, readings) if controls else _equivalent(model, readings, arch, version))])
        for model in threats.models().values()
    ]
    how = "the kernel's attack-vector controls" if controls else "single options, for want of attack-vector controls"
    return Written([*configs, Config("Stock")], [f"the threat models use {how}"])


def _vectors(model: ThreatModel, readings: dict[str, Reading]) -> Iterator[str]:
    yield ",".join([_umbrella(model), *model.vectors_off])
    yield from _unneeded(model, {name: readings[name] for name in _BESIDE_VECTORS if name in readings}, X86)
    # With no_guest_host the kernel drops BHI's mitigation, which users can attack as well.
    if "user_kernel" in model.vectors and "guest_host" not in model.vectors and _bhi(readings, "(?!Not affected)"):
        yield "spectre_bhi=on"


def _equivalent(model: ThreatModel, readings: dict[str, Reading], arch: str, version: tuple[int, ...]) -> Iterator[str]:
    if not model.vectors:
        yield "mitigations=off"
        return
    yield _umbrella(model)
    yield from _unneeded(model, readings, arch)
    users, guests = "user_kernel" in model.vectors, "guest_host" in model.vectors
    if users != guests and "tsa" in readings and readings["tsa"].running:
        yield "tsa=user" if users else "tsa=vm"
    if not users and version >= BHI_VMEXIT_SINCE and _bhi(readings, "SW loop"):
        yield "spectre_bhi=vmexit"


def _umbrella(model: ThreatModel) -> str:
    """`nosmt` here turns SMT off only on a CPU whose flaws call for it."""
    return "mitigations=auto,nosmt" if CROSS_THREAD in model.vectors else "mitigations=auto"


def _unneeded(model: ThreatModel, readings: dict[str, Reading], arch: str) -> list[str]:
    return [switch for name, each in readings.items() if not model.needs(name) for switch in parts.switches(each, arch)]


def _bhi(readings: dict[str, Reading], wording: str) -> bool:
    return "spectre_v2" in readings and bool(re.search(f"BHI:? {wording}", readings["spectre_v2"].raw or ""))
