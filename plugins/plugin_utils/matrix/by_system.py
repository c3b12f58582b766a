"""One matrix for Linux and Windows: each host takes the axes that its system has."""

from dataclasses import replace
from typing import Any

from ..axes.registry import list_axes
from ..common.config import Config
from ..common.systems import WINDOWS
from ..common.text import some
from .row import Row

_WRITTEN_FOR_WINDOWS = ("attribution",)


def narrow(row: Row, system: str) -> Row:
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
        return Row(config, writer=row.writer if row.writer in _WRITTEN_FOR_WINDOWS else None)
    return replace(row, config=config)
