"""The preset `update`: today's state against each candidate."""

from typing import Any

from ...axes.registry import list_axes
from ...common import values
from ...common.errors import InputError
from ..config_parsing import parse_config

PRESET = "update"
_EXAMPLE = 'sidelab_candidate: {kernel: "6.12"}'


def parse_candidates(typed: object) -> list[dict[str, Any]]:
    """Check the candidates, which are configs whose name is optional, and return them with names."""
    entries = [values.mapping(entry) for entry in values.items(typed)]
    named = [
        {"name": f"Candidate {n}" if len(entries) > 1 else "Candidate"} | each for n, each in enumerate(entries, 1)
    ]
    for config in map(parse_config, named):
        if not list_axes(config):
            raise InputError(
                f"'{config.name}' changes nothing. Give it a kernel, microcode or bios, as in {_EXAMPLE}",
                code="changes-nothing",
            )
    return named


def insert_candidates(matrix: object, named: list[dict[str, Any]]) -> list[Any]:
    """Return the matrix's entries, with the candidates after the preset."""
    entries = values.items(matrix)
    places = [at for at, entry in enumerate(entries) if isinstance(entry, str) and entry.strip().lower() == PRESET]
    if places and not named:
        raise InputError(f"the preset {PRESET} needs something to try, such as {_EXAMPLE}", code="no-candidate")
    if named and not places:
        raise InputError(
            f"sidelab_candidate is set, and only the preset {PRESET} uses it. Set sidelab_matrix: {PRESET}",
            code="unused-candidate",
        )
    return [*entries[: places[0] + 1], *named, *entries[places[0] + 1 :]] if places else entries
