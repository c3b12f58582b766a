"""Parsers by the names that workload definitions use."""

from collections.abc import Callable, Sequence

from ..model.metric import Metric
from . import command, factorio, fio, phoronix
from .base import Measurement, Output

Parser = Callable[[Output, Sequence[Metric]], list[Measurement]]

PARSERS: dict[str, Parser] = {
    "timed": command.timed,
    "patterns": command.patterns,
    "factorio": factorio.measurements,
    "fio": fio.measurements,
    "phoronix": phoronix.measurements,
}
