"""Parsers by the names that workload definitions use."""

from collections.abc import Callable, Sequence

from ..model.metric import Metric
from . import command
from .base import Measurement, Output

Parser = Callable[[Output, Sequence[Metric]], list[Measurement]]

PARSERS: dict[str, Parser] = {"timed": command.timed, "patterns": command.patterns}
