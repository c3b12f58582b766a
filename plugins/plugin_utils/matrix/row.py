"""The rows of a matrix, and how one matrix serves both Linux and Windows."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..axes.registry import list_axes
from ..common.config import Config
from ..common.systems import WINDOWS
from ..common.text import some

# The host as it was found, in every generated preset.
STOCK = Config("Stock")
_GENERATED_FOR_WINDOWS = ("attribution",)


@dataclass(frozen=True)
class Row:
    """A config, and how a preset wants it adapted to each host."""

    config: Config
    # Mitigations to turn off as well, on the hosts that have them.
    also_off: list[str] = field(default_factory=list)
    # A host that cannot run this row skips it, and is not refused.
    optional: bool = False
    # The preset that replaces this row with the host's own configs.
    generated_by: str | None = None
    # Why the host's system cannot run this row. The row is left out, and the plan says so.
    lacking: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class GeneratedMatrix:
    """What a generated preset gives for one host."""

    configs: list[Config]
    notes: list[str]
    # Maps each config of an attribution to the parts that it turns off. See common/ladder.py.
    parts_off: dict[str, str] = field(default_factory=dict)


def narrow_to_system(row: Row, system: str) -> Row:
    """Return the row with only the axes that this system has.

    If the system has no counterpart of an axis, the row is marked as `lacking`. Without that axis it would be another
    state under the same name.
    """
    axes = list_axes(row.config)
    foreign = [axis for axis in axes if system not in axis.systems]
    if lacked := [axis.key for axis in foreign if axis.counterpart not in [each.key for each in axes]]:
        return Row(Config(row.config.name), lacking=f"{system.title()} has no {some(lacked)} axis")
    unset: dict[str, Any] = {axis.key: None for axis in foreign}
    config = replace(row.config, **unset)
    if system == WINDOWS:
        return Row(config, generated_by=row.generated_by if row.generated_by in _GENERATED_FOR_WINDOWS else None)
    return replace(row, config=config)
