"""The `attribution` preset: one host's ladder, and each of its mitigations off alone."""

from dataclasses import replace
from functools import partial

from ....module_utils.records.state import State
from ...common import systems
from ...common.config import Config
from ...mitigations import parts
from ..row import STOCK, GeneratedMatrix
from . import ladder, linux_parts, windows_attribution

NO_MITIGATIONS = Config(ladder.NO_MITIGATIONS, ["mitigations=off"])


def list_known_configs() -> list[Config]:
    return [replace(NO_MITIGATIONS, windows=windows_attribution.ALL_OFF), STOCK]


def generate_matrix(state: State) -> GeneratedMatrix:
    if systems.find_system(state) == systems.WINDOWS:
        return windows_attribution.generate_matrix(state)
    whole = linux_parts.split_into_parts(state, "attribution")
    names, notes = [part.name for part in whole.parts], list(linux_parts.list_notes(whole, state))
    bottom = replace(NO_MITIGATIONS, cmdline=parts.list_all_off(state))
    return ladder.build_ladder(bottom, names, whole.config, partial(linux_parts.turn_off, whole), notes)
