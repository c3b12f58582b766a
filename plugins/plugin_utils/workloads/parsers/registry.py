"""The parsers that a workload definition can name, and the two that work for any command."""

import re
from collections.abc import Callable, Sequence

from ...common import numbers
from ...common.errors import InputError
from ...common.metric import Metric
from . import cinebench, diskspd, factorio, fio, geekbench, phoronix
from .base import Measurement, Output

Parser = Callable[[Output, Sequence[Metric]], list[Measurement]]


def read_wall_time(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    return [Measurement(metric, output.seconds) for metric in metrics]


def read_patterns(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    return [Measurement(metric, _read_last_match(metric, output)) for metric in metrics]


def _read_last_match(metric: Metric, output: Output) -> float:
    """Read the last match, because tools print their progress first and their result last."""
    pattern = re.compile(metric.pattern or "", re.MULTILINE)
    found = pattern.findall(output.stdout) or pattern.findall(output.stderr)
    if not found:
        raise InputError(f"its output has nothing that matches the pattern of {metric.name}", code="no-match")
    value = numbers.parse_alone(found[-1])
    if value is None:
        raise InputError(
            f"the pattern of {metric.name} matched '{found[-1][:80]}', which is not clearly a number",
            code="not-a-number",
        )
    return value


PARSERS: dict[str, Parser] = {
    "timed": read_wall_time,
    "patterns": read_patterns,
    "cinebench": cinebench.read_measurements,
    "diskspd": diskspd.read_measurements,
    "geekbench": geekbench.read_measurements,
    "factorio": factorio.read_measurements,
    "fio": fio.read_measurements,
    "phoronix": phoronix.read_measurements,
}
