"""The input and output types of every parser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...common.errors import InputError
from ...common.metric import LoadCurve, Metric, Ticks
from ...common.text import some

# If a tool lists only the options that were given, this parameter has the value of all other options.
OTHERS = "others"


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
    # What was done, where the tool says: values are compared only if they agree in it.
    work_done: str = ""
    ticks: Ticks | None = None
    # Parameters of this measurement, in addition to those of its `Results`.
    parameters: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    curve: LoadCurve | None = field(default=None, repr=False)


@dataclass
class Results:
    """The results of one trial in a tool's file. A metric that appears again is a repeat."""

    workloads: dict[str, list[Measurement]] = field(default_factory=dict)
    # What the user should know, such as the tests that failed.
    notes: list[str] = field(default_factory=list)
    # What tells this trial from others, where the file's text does not.
    identity: str = ""
    # A Phoronix file's name for one of its systems, and what must agree for two to be trials of one config.
    system: str = ""
    setup: dict[str, str] = field(default_factory=dict)
    # What must agree for two files to be pooled or compared, such as the drive. Empty where the file does not say.
    parameters: dict[str, str] = field(default_factory=dict)


def apply_declared_metrics(found: Sequence[Measurement], declared: Sequence[Metric]) -> list[Measurement]:
    """Give measurements the metrics that the workload declares. Refuse output that lacks one of them."""
    known = {metric.name: metric for metric in declared}
    given = {each.metric.name for each in found}
    if absent := [name for name in known if name not in given]:
        raise InputError(f"its output has no {some(absent)}", code="missing-metric")
    return [replace(each, metric=known.get(each.metric.name, replace(each.metric, primary=False))) for each in found]
