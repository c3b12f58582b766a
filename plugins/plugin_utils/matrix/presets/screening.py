"""The `screening` preset: mixes of a host's mitigations, from which every part's cost follows in few boots."""

from collections.abc import Iterable

from ....module_utils.records.state import State
from ...common import foldover
from ...common.config import Config
from ...common.ladder import write_label
from ..row import STOCK, GeneratedMatrix, Row
from . import linux_parts
from .ladder import EVERY_PART_OFF

NAME = "screening"


def is_named(rows: Iterable[Row]) -> bool:
    return any(row.generated_by == NAME for row in rows)


def list_known_configs() -> list[Config]:
    return [Config(EVERY_PART_OFF, []), STOCK]


def generate_matrix(state: State) -> GeneratedMatrix:
    """Return each config of the design once. The first turns every part off."""
    whole = linux_parts.split_into_parts(state, NAME)
    pairs = foldover.list_pairs([part.name for part in whole.parts])
    (every, none), *mixes = dict.fromkeys((tuple(one), tuple(other)) for one, other in pairs)
    named = {EVERY_PART_OFF: every, whole.config.name: none}
    for number, (one, other) in enumerate(mixes, 1):
        named |= {f"Mix {number}a": one, f"Mix {number}b": other}
    return GeneratedMatrix(
        [linux_parts.turn_off(whole, name, off) if off else whole.config for name, off in named.items()],
        list(linux_parts.list_notes(whole, state)),
        {name: write_label(off) for name, off in named.items()},
    )
