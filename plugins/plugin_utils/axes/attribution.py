"""The `attribution` preset: one host's ladder, and each of its mitigations off alone."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...module_utils import cmdline
from ..mitigations import options, parts
from ..mitigations.catalogue import catalogue
from ..mitigations.parts import FOLLOW_KVM, Part
from ..mitigations.status import PROTECTING, Reading, read_all
from ..model import systems
from ..model.config import Config
from ..model.errors import HostRefusedError
from ..model.text import some
from . import rungs, windows_attribution
from .written import Written

NO_MITIGATIONS, STOCK = Config(rungs.NO_MITIGATIONS, ["mitigations=off"]), Config("Stock")
SMT_OFF = Part("SMT off", [], [])


@dataclass(frozen=True)
class _Whole:
    """The state that is taken apart."""

    config: Config
    parts: list[Part]
    # Its mitigation options, none of which touches SMT.
    tokens: list[str]
    # The mitigations that must be seen to protect wherever their part is on.
    protecting: list[str]


def outline() -> list[Config]:
    return [replace(NO_MITIGATIONS, windows=windows_attribution.ALL_OFF), STOCK]


def write(state: Mapping[str, Any]) -> Written:
    if systems.of(state) == systems.WINDOWS:
        return windows_attribution.write(state)
    if state["arch"] not in parts.architectures():
        raise HostRefusedError(
            f"the attribution preset knows the options of {some(parts.architectures())}, not of {state['arch']}. "
            "List its configs in sidelab_matrix"
        )
    readings = read_all(state["vulnerabilities"])
    whole = _whole(state, readings)
    if not whole.parts:
        raise HostRefusedError(
            "its kernel runs no mitigation that an option can turn off, so there is nothing to attribute. "
            "sidelab_matrix: on_off measures whatever mitigations=off still changes"
        )
    names, notes = [part.name for part in whole.parts], list(_notes(whole, readings, state["arch"]))
    return rungs.write(NO_MITIGATIONS, names, whole.config, partial(_without, whole), notes)


def _whole(state: Mapping[str, Any], readings: dict[str, Reading]) -> _Whole:
    line = cmdline.kernel_part(cmdline.split(state["cmdline"]))
    smt = [SMT_OFF] if state["smt_control"] in ("off", "forceoff") and options.may_turn_smt_off(" ".join(line)) else []
    if cmdline.last_value(line, "mitigations") == "off":
        defaults = Config("Kernel defaults", ["mitigations=auto", *["nosmt"] * len(smt)])
        return _Whole(defaults, [*parts.in_use(readings, state["arch"], all_off=True), *smt], ["mitigations=auto"], [])
    latest = {cmdline.name_of(token): token for typed in line for token in _without_smt(typed)}
    tokens = [token for name, token in latest.items() if name not in catalogue().inherited and _holds(token, readings)]
    protecting = [n for n, each in readings.items() if each.status in PROTECTING and n not in FOLLOW_KVM]
    return _Whole(STOCK, [*parts.in_use(readings, state["arch"]), *smt], tokens, protecting)


def _without_smt(token: str) -> list[str]:
    """`auto,nosmt` would bring SMT back with the last flaw that calls for it, and charge that to the wrong part."""
    if token in ("l1tf=full", "l1tf=full,force"):
        return ["l1tf=flush", "kvm_intel.vmentry_l1d_flush=always"]
    effect = options.effect_of(token)
    if effect is None or effect.smt_off is False:
        return [token]
    return [re.sub(",nosmt", "", token)] if ",nosmt" in token else []


def _holds(token: str, readings: dict[str, Reading]) -> bool:
    """Whether a token is a mitigation option that this kernel obeys. Any other would fail every proof."""
    effect = options.effect_of(token)
    if effect is None or any(name not in readings for name in effect.starts):
        return False
    return not any(readings[name].running for name in effect.stops if name in readings)


def _without(whole: _Whole, name: str, parts_off: Sequence[str]) -> Config:
    off = [part for part in whole.parts if part.name in parts_off]
    members = {member for part in off for member in part.members}
    switches = [switch for part in off for switch in part.switches]
    replaced = {cmdline.name_of(switch) for switch in switches}
    kept = [t for t in whole.tokens if cmdline.name_of(t) not in replaced and not members & _concerns(t)]
    on = [part for part in whole.parts if part not in off]
    expect = {member: [*PROTECTING] for part in on for member in part.members if member in whole.protecting}
    return Config(name, [*kept, *switches, *["nosmt"] * (SMT_OFF in on)], expect=expect)


def _concerns(token: str) -> set[str]:
    effect = options.effect_of(token)
    return {*effect.stops, *effect.starts, *effect.shows, *effect.hides} if effect else set()


def _notes(whole: _Whole, readings: dict[str, Reading], arch: str) -> Iterator[str]:
    def titles(names: Sequence[str]) -> str:
        return some([catalogue().vulnerability(name).title for name in names], 8)

    if whole.config.cmdline is not None:
        yield "it boots with mitigations=off, so the parts are those that its kernel should turn on by default"
    for part in whole.parts:
        if len(part.members) > 1:
            yield f"the mitigations of {titles(part.members)} share a mechanism, and count as one part: {part.name}"
    covered = {member for part in whole.parts for member in part.members}
    rest = [each for each in readings.values() if each.running and each.name not in covered]
    if asked := [each.name for each in rest if parts.on_request_only(each, arch)]:
        yield f"{titles(asked)} is mitigated only for processes that ask, and is no part; per_process measures it"
    if fixed := [each.name for each in rest if each.name not in asked]:
        yield f"no known option turns off the mitigation of {titles(fixed)} here, so it is no part"
