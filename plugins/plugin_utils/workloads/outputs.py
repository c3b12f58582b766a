"""What a trial stores of a workload's output, and how its numbers are read from that.

Small output is stored whole, and parsed at every reading. Output that is large, or that would give other numbers once
it is masked, is parsed once: the trial then stores the numbers and the end of the output.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Literal

from ...module_utils.records.measured import Repeat, WorkloadRecord
from ...module_utils.runner import masking
from ..common.errors import InputError
from ..common.metric import Metric, Ticks
from . import slo
from .parsers.base import Measurement, Output
from .parsers.registry import PARSERS
from .variables import PrivateValues
from .workload import Workload

# For one workload in one trial, in characters.
MAX_STORED = 256 * 2**10
STORED_TAIL = 2000
_STREAMS: tuple[Literal["stdout", "stderr"], ...] = ("stdout", "stderr")


def read_repeats(workload: Workload, record: WorkloadRecord) -> list[list[Measurement]]:
    """Return the measurements of each repeat in a stored record."""
    if limit := workload.job.slo:
        return [[each] for each in slo.read_searches(limit, workload.metrics[0], record)]
    return [
        [_load(each) for each in run["measurements"]] if "measurements" in run else _parse(workload, run, {})
        for run in record["runs"]
        if not run["warmup"]
    ]


def condense(
    records: Mapping[str, WorkloadRecord],
    workloads: Sequence[Workload],
    private: PrivateValues,
    collected_later: bool = False,
) -> None:
    """Prepare a host's records for storing. Parse large or masked output now, and shorten the large."""
    for workload in workloads:
        if workload.name not in records:
            continue
        record, hidden = records[workload.name], private.masked_in(workload.job)
        runs = record["runs"]
        large = sum(len(run[stream]) for run in runs for stream in _STREAMS) > MAX_STORED
        # The host has read a search's numbers itself.
        if (large or hidden) and not record["failure"] and not workload.job.slo:
            # A secret may have been changed since the host masked it, and the plan would not show that.
            doubtful = workload.job.secret_names if collected_later else []
            try:
                for run in (run for run in runs if not run["warmup"]):
                    found = _parse_unmasked(workload, run, hidden, doubtful)
                    if large or found != _try_parse(workload, run, {}):
                        run["measurements"] = [asdict(_mask_labels(each, workload, hidden)) for each in found]
            except InputError as error:
                record["failure"] = f"gave no result: {error}"
        if large:
            for run in runs:
                for stream in _STREAMS:
                    run[stream] = run[stream][-STORED_TAIL:] if run is runs[-1] else ""


def _parse(workload: Workload, run: Repeat, hidden: Mapping[str, str]) -> list[Measurement]:
    stdout, stderr = (masking.unmask(run[stream], hidden) if hidden else run[stream] for stream in _STREAMS)
    return PARSERS[workload.parser](Output(run["seconds"], stdout, stderr), workload.metrics)


def _try_parse(workload: Workload, run: Repeat, hidden: Mapping[str, str]) -> list[Measurement] | None:
    try:
        return _parse(workload, run, hidden)
    except InputError:
        return None


def _parse_unmasked(
    workload: Workload, run: Repeat, hidden: Mapping[str, str], doubtful: Sequence[str]
) -> list[Measurement]:
    found = _try_parse(workload, run, hidden)
    if found is None:
        # A parser's message may quote the output, so it must come from the masked one.
        _parse(workload, run, {})
        raise InputError("its output cannot be read", code="unreadable-output")
    if doubtful and found != _try_parse(workload, run, {name: hidden[name] for name in hidden.keys() - {*doubtful}}):
        raise InputError(
            "a value of secret_env occurs in its result, and may have changed since the run was stopped",
            code="secret-in-result",
        )
    return found


def _mask_labels(measurement: Measurement, workload: Workload, hidden: Mapping[str, str]) -> Measurement:
    """Mask secrets in the text that a tool chose: its metrics' names and units, and the work done."""
    metric = measurement.metric
    if metric not in workload.metrics:
        name, unit = masking.mask_text(metric.name, hidden), masking.mask_text(metric.unit, hidden)
        metric = replace(metric, name=name, unit=unit)
    return replace(measurement, metric=metric, work_done=masking.mask_text(measurement.work_done, hidden))


def _load(stored: Mapping[str, Any]) -> Measurement:
    ticks = Ticks(**stored["ticks"]) if stored["ticks"] else None
    return Measurement(Metric(**stored["metric"]), stored["value"], stored["work_done"], ticks)
