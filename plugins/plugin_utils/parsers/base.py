"""What every parser takes and gives."""

from dataclasses import dataclass

from ..model.metric import Metric


@dataclass(frozen=True)
class Output:
    """One run of a workload's command."""

    seconds: float
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Measurement:
    metric: Metric
    value: float
