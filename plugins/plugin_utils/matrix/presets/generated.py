"""The presets that are generated for each host, from its survey."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from ....module_utils.records.state import State
from ...common import values
from ...common.errors import HostRefusedError, InputError
from ..row import Row
from . import attribution, screening, threat_models

PRESETS = {"attribution": attribution, screening.NAME: screening, "threat_models": threat_models}


def list_placeholders(preset: str) -> list[Row]:
    """Return rows for what is known before any survey: some of the configs' names, and that the preset reboots."""
    return [Row(config, generated_by=preset) for config in PRESETS[preset].list_known_configs()]


def require_none(rows: Iterable[Row], combined_with: str) -> None:
    if preset := next((row.generated_by for row in rows if row.generated_by), None):
        raise InputError(
            f"the preset {preset} is written from the state that a host runs now, so it cannot be combined with "
            f"{combined_with}. List its configs instead; --check prints them",
            code="cannot-combine",
        )


def require_screening_alone(rows: Sequence[Row]) -> None:
    if screening.is_named(rows) and len(rows) > len(screening.list_known_configs()):
        raise InputError(
            "the preset screening shares its boots among a pool's hosts, so it cannot be combined with other "
            "configs. Measure those in a run of their own",
            code="cannot-combine",
        )


def fill_in(rows: list[Row], state: State) -> tuple[list[Row], list[str], dict[str, str]]:
    """Return the host's rows, notes for its plan, and each config's place in an attribution."""
    filled: list[Row] = []
    notes: list[str] = []
    parts_off: dict[str, str] = {}
    for preset, group in groupby(rows, lambda row: row.generated_by):
        if preset is None:
            filled += group
            continue
        matrix = PRESETS[preset].generate_matrix(state)
        filled += map(Row, matrix.configs)
        notes += matrix.notes
        parts_off |= matrix.parts_off
    try:
        values.require_distinct((row.config.name for row in filled), "config")
    except InputError as error:
        raise HostRefusedError(f"with the preset's configs for this host, {error}", code=error.code) from None
    return filled, notes, parts_off
