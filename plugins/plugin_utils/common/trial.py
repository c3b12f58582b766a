"""A trial's records: as it is begun, as it ends, and as the run folder stores it."""

from typing import Any, NotRequired, TypedDict

from ...module_utils.records.measured import Measured, Serving, Settled, WorkloadRecord
from ...module_utils.records.state import State

TOKEN_LENGTH = 16


class Tuning(TypedDict, total=False):
    """What every trial of a host must have. A key is absent if the run leaves that alone."""

    governor: str
    turbo: bool


class StoredSlot(TypedDict):
    round: int
    # The config's position in the matrix, from 1.
    config: int
    addition: NotRequired[int]


class BegunTrial(TypedDict):
    slot: StoredSlot
    # The fields of a Config.
    config: dict[str, Any]
    # A random name. The trial's boot has it on its command line.
    token: str
    reboots: bool
    # Whether no trial of this config has been proven yet.
    untried: bool
    started: str
    # The controller's monotonic clock at the start. None if an earlier controller began the trial.
    clock: float | None


class Outcome(TypedDict, total=False):
    """How a trial ended: with `failure`, or with `measured` and `armed_in_boot`."""

    # The result of the task that failed.
    failure: dict[str, Any] | None
    measured: Measured
    armed_in_boot: str | None
    bios: dict[str, Any] | None
    power_cycled: bool | None


class StoredTrial(Serving):
    round: int
    # The config's name.
    config: str
    token: str
    rebooted: bool
    # The id of the boot in which the trial's entry was armed.
    armed_in_boot: str | None
    tuning: NotRequired[Tuning]
    started: str
    ended: str
    failure: str | None
    # Whether the host stopped answering for good.
    lost: NotRequired[bool]
    power_cycled: NotRequired[bool]
    # What the firmware reported, in a run that sets the BIOS. None if it was not read.
    bios: NotRequired[dict[str, Any] | None]
    # The platform and the CPUs in the config's first proven trial, with which this one must agree.
    first_trial: NotRequired[dict[str, object]]
    # None if the trial failed before the state was read. A failed trial lacks the keys after this one.
    before: State | None
    after: NotRequired[State]
    settled: NotRequired[Settled]
    workloads: NotRequired[dict[str, WorkloadRecord]]


def get_state_before(trial: StoredTrial) -> State:
    """Return the state in which a trial's workloads started. If it did not fail, only a damaged file lacks that."""
    if trial["before"] is None:
        raise TypeError("the trial has no state")
    return trial["before"]
