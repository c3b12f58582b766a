"""The `attribution` preset on Windows, whose registry has fewer parts to offer than Linux's command line."""

from collections.abc import Sequence
from functools import partial

from ....module_utils.records.state import State
from ...common.config import Config, Switches
from ...common.errors import HostRefusedError
from ...common.text import some
from ...mitigations.catalogue import catalogue
from ...mitigations.status import PROTECTING, Reading, read_all
from ...mitigations.windows import seen, switches
from ..row import STOCK, GeneratedMatrix
from . import ladder

ALL_OFF: Switches = {"spectre_v2": False, "meltdown": False, "gds": False}
# In the order of the ladder: each part's own switch, and those that have no effect without it.
_PARTS = {
    "KVA shadow": ["meltdown"],
    "Spectre v2": ["spectre_v2", "user_to_kernel", "retpoline", "bhi", "retbleed", "srso"],
    "SSBD": ["ssbd"],
    "GDS microcode": ["gds"],
    "SMT off": ["smt"],
}
_WITHOUT_A_SWITCH = ("mds", "tsx_async_abort", "mmio_stale_data", "reg_file_data_sampling")


def generate_matrix(state: State) -> GeneratedMatrix:
    readings = read_all(state["vulnerabilities"])
    whole, parts, top = _describe_whole(state, readings)
    if not parts:
        raise HostRefusedError(
            "Windows runs no mitigation here that a switch can turn off, so none can be attributed",
            code="nothing-to-attribute",
        )
    notes = []
    if top.windows is not None:
        notes.append("it boots with its mitigations off, so the parts are those of Microsoft's override 0")
    if shared := [name for name in _WITHOUT_A_SWITCH if name in readings and readings[name].running]:
        titles = some([catalogue().vulnerability(name).title for name in shared])
        notes.append(f"Windows has no switch for {titles} alone, so that cost is in the part that takes it along")
    bottom = Config(ladder.NO_MITIGATIONS, windows=ALL_OFF)
    return ladder.build_ladder(bottom, parts, top, partial(_without, whole, parts), notes)


def _describe_whole(state: State, readings: dict[str, Reading]) -> tuple[Switches, list[str], Config]:
    """Return the switches, the parts and the config of the state whose cost is split."""
    whole = switches.decode_registry(state["windows"]["registry"])
    running = [part for part, (own, *_) in _PARTS.items() if _runs(own, whole, readings, state)]
    if {*running} & {"KVA shadow", "Spectre v2"}:
        # What the edition chose is written out, as each config replaces the mask.
        whole = {name: at for name, at in whole.items() if name not in switches.BASE}
        whole |= {name: False for name in switches.BASE if _is_dormant(readings.get(_line(name)))}
        return {name: at for name, at in whole.items() if _is_obeyed(name, at, state)}, running, STOCK
    dormant = [
        part
        for part, (own, *_) in _PARTS.items()
        if own in (*switches.BASE, "gds") and (part in running or _is_dormant(readings.get(_line(own))))
    ]
    return {}, dormant, Config("Mitigations on", windows={})


def _is_obeyed(name: str, position: bool | str, state: State) -> bool:
    """Tell whether a switch has its effect. The host's own values may ask for more, and fail every proof."""
    return (
        name in switches.BASE
        or position is switches.known()[name].usually
        or seen.is_on(name, state) in (position, None)
    )


def _line(switch: str) -> str:
    return switches.known()[switch].line or ""


def _runs(switch: str, whole: Switches, readings: dict[str, Reading], state: State) -> bool:
    if switch == "smt":
        return whole.get("smt") is False and not state["smt_active"]
    reading = readings.get(_line(switch))
    beyond_reach = switch == "gds" and state["windows"]["guest"]
    return reading is not None and reading.running and not reading.locked and not beyond_reach


def _is_dormant(reading: Reading | None) -> bool:
    return reading is not None and "not active" in (reading.raw or "")


def _without(whole: Switches, parts: Sequence[str], name: str, off: Sequence[str]) -> Config:
    chosen = dict(whole)
    for part in off:
        own, *followers = _PARTS[part]
        chosen = {switch: position for switch, position in chosen.items() if switch not in followers}
        chosen[own] = own == "smt"
    # Microsoft's value for turning SMT off would bring these back.
    chosen |= dict.fromkeys(switches.list_implied(chosen), False)
    on = [_line(_PARTS[part][0]) for part in parts if part not in off]
    return Config(name, windows=switches.parse(chosen), expect={line: [*PROTECTING] for line in on if line})
