"""The configs of an attribution, on any system: a ladder from every part off to all on, and each part off alone."""

from collections.abc import Callable, Sequence

from ...common import ladder
from ...common.config import Config
from ..row import GeneratedMatrix

NO_MITIGATIONS, EVERY_PART_OFF = "No mitigations", "Every part off"
# Makes a config from its name and the parts that it turns off.
Without = Callable[[str, Sequence[str]], Config]


def build_ladder(
    bottom: Config, parts: Sequence[str], top: Config, without: Without, notes: list[str]
) -> GeneratedMatrix:
    """Return the configs. `bottom` has all mitigations off, even those that are in no part. `top` has all on."""
    # Rung n has the first n parts on. The rung below the top is also the last part off alone.
    rungs = [(f"+ {part}", parts[at:]) for at, part in enumerate(parts[:-1], 1)]
    alone = [(f"Without {part}", [part]) for part in parts[:-1]]
    rows: list[tuple[str, Sequence[str]]] = [(EVERY_PART_OFF, parts), *rungs, (top.name, []), *alone]
    return GeneratedMatrix(
        [bottom, *(without(name, off) if off else top for name, off in rows)],
        notes,
        {bottom.name: ladder.ALL} | {name: ladder.write_label(off) for name, off in rows},
    )
