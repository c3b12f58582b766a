"""Parsers by the names that workload definitions use."""

from collections.abc import Callable, Sequence

from ...common.metric import Metric
from . import cinebench, command, diskspd, factorio, fio, geekbench, phoronix
from .base import Measurement, Output

Parser = Callable[[Output, Sequence[Metric]], list[Measurement]]

PARSERS: dict[str, Parser] = {
    "timed": command.timed,
    "patterns": command.patterns,
    "cinebench": cinebench.measurements,
    "diskspd": diskspd.measurements,
    "geekbench": geekbench.measurements,
    "factorio": factorio.measurements,
    "fio": fio.measurements,
    "phoronix": phoronix.measurements,
}
