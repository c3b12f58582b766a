"""The `threat_models` preset: for each model, the mitigations that it needs and no others."""

import re
from collections.abc import Iterable, Iterator

from ....module_utils.records.state import State
from ...common.config import Config
from ...mitigations import controls, parts, threats
from ...mitigations.running import has_feature, read_state
from ...mitigations.status import PROTECTING, Reading
from ...mitigations.threats import CROSS_THREAD, ThreatModel
from ..row import STOCK, GeneratedMatrix

# Only a boot would show whether a vendor has added spectre_bhi=vmexit to an older kernel.
BHI_VMEXIT_SINCE = "6.11"
# The attack-vector controls do not cover KVM's huge pages, and cover VMSCAPE only from a release later.
_BESIDE_VECTORS = ("itlb_multihit", "vmscape")


def list_known_configs() -> list[Config]:
    return [*(Config(model.title, []) for model in threats.models().values()), STOCK]


def generate_matrix(state: State) -> GeneratedMatrix:
    has_vectors = controls.has_attack_vectors(state)
    list_options = _list_vector_options if has_vectors else _list_single_options
    configs = [Config(model.title, list(list_options(model, state))) for model in threats.models().values()]
    how = "the kernel's attack-vector controls" if has_vectors else "single options, for want of attack-vector controls"
    return GeneratedMatrix([*configs, STOCK], [f"the threat models use {how}"])


def _list_vector_options(model: ThreatModel, state: State) -> Iterator[str]:
    readings = read_state(state)
    yield ",".join([_choose_main_option(model), *model.vectors_off])
    yield from _list_unneeded(model, [readings[name] for name in _BESIDE_VECTORS if name in readings], state)
    # With no_guest_host the kernel drops BHI's mitigation, which users can attack as well.
    if "user_kernel" in model.vectors and "guest_host" not in model.vectors and _bhi(readings, "(?!Not affected)"):
        yield "spectre_bhi=on"


def _list_single_options(model: ThreatModel, state: State) -> Iterator[str]:
    if not model.vectors:
        yield from parts.list_all_off(state)
        return
    readings = read_state(state)
    yield _choose_main_option(model)
    yield from _list_unneeded(model, readings.values(), state)
    users, guests = "user_kernel" in model.vectors, "guest_host" in model.vectors
    if users != guests and "tsa" in readings and readings["tsa"].status in PROTECTING:
        yield "tsa=user" if users else "tsa=vm"
    if not users and not controls.is_older(state, BHI_VMEXIT_SINCE) and _bhi(readings, "SW loop"):
        yield "spectre_bhi=vmexit"
    srso = readings.get("spec_rstack_overflow")
    if not guests and srso and srso.status in PROTECTING and has_feature(state, "srso_user_kernel_no"):
        yield "spec_rstack_overflow=microcode"


def _choose_main_option(model: ThreatModel) -> str:
    """Return the model's `mitigations=` option. Its `nosmt` turns SMT off only on a CPU that needs that."""
    return "mitigations=auto,nosmt" if CROSS_THREAD in model.vectors else "mitigations=auto"


def _list_unneeded(model: ThreatModel, readings: Iterable[Reading], state: State) -> list[str]:
    return [switch for each in readings if not model.needs(each.name) for switch in parts.list_switches(each, state)]


def _bhi(readings: dict[str, Reading], wording: str) -> bool:
    return "spectre_v2" in readings and bool(re.search(f"BHI:? {wording}", readings["spectre_v2"].raw or ""))
