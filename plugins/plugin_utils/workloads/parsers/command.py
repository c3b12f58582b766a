"""Any command: timed from outside, or read with the user's patterns."""

import re
from collections.abc import Sequence

from ...common import numbers
from ...common.errors import InputError
from ...common.metric import Metric
from .base import Measurement, Output


def timed(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    return [Measurement(metric, output.seconds) for metric in metrics]


def patterns(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    return [Measurement(metric, _last_match(metric, output)) for metric in metrics]


def _last_match(metric: Metric, output: Output) -> float:
    """The last match counts, because tools print their progress first and their result last."""
    pattern = re.compile(metric.pattern or "", re.MULTILINE)
    found = pattern.findall(output.stdout) or pattern.findall(output.stderr)
    if not found:
        raise InputError(f"its output has nothing that matches the pattern of {metric.name}")
    value = numbers.parse_alone(found[-1])
    if value is None:
        raise InputError(f"the pattern of {metric.name} matched '{found[-1][:80]}', which is not clearly a number")
    return value
