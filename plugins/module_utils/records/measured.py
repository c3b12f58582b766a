"""What the runner returns from a trial."""

from __future__ import annotations

from typing import Any, TypedDict

from .state import State


class Counters(TypedDict):
    """The host's counters at one moment. Their change shows whether something else took the CPU."""

    busy_ticks: int
    idle_ticks: int
    steal_ticks: int
    load: float
    throttle_events: int | None
    max_mhz: float | None


class Settled(TypedDict):
    """The wait for an idle host, before the first workload."""

    waited_s: float
    # How many CPUs were still busy at its end.
    busy_cpus: float


class Usage(TypedDict, total=False):
    """Who used the CPUs during a workload's runs."""

    # All the time of all CPUs, the workload's own part of it, and the time on the clock.
    host_ticks: int
    own_ticks: int
    wall_ticks: int
    # The share of its first run in which it was connected to a server that is not its own.
    connected_share: float
    # Only if other processes used much: their time beyond the usual, the busiest one's name, and their usual load.
    outside_ticks: int
    outside_name: str
    cpus_busy_after: float


class RunCounters(TypedDict):
    """How much the kernel's counters grew during one run. runner/counters.py and observe/activity.py have the names."""

    own: dict[str, float]
    host: dict[str, float]


class Profile(TypedDict, total=False):
    """One untimed run under perf, or only its `failure`."""

    failure: str
    # What perf counted, such as `cycles` or `cpu-clock`. It ends with `:u` if the kernel was left out.
    event: str
    samples: int
    # The count of that event in each folded stack, which starts with the program's name.
    stacks: dict[str, int]
    # The same for other processes, if they did much of the work.
    other_samples: int
    other_stacks: dict[str, int]


class Artifacts(TypedDict):
    # By relative path: each file's content, in zlib and base64, and why each of the others is not there.
    files: dict[str, str]
    left_out: dict[str, str]
    # The files in which a value was masked.
    masked: list[str]


class InsideState(TypedDict):
    """The part of a State that is also read in a container or a guest."""

    boot_id: str | None
    kernel: str
    vulnerabilities: dict[str, str | None]
    per_process: dict[str, str | None]


class Inside(TypedDict):
    # `container` or `guest`.
    kind: str
    # The container's image, or the guest's kernel.
    name: str
    state: InsideState


class _Slo(TypedDict):
    metric: str
    unit: str
    at_most: float
    # The patterns of the latency, of the count of errors, and of the completed rate.
    pattern: str
    errors: str | None
    achieved: str | None
    start: int
    min_rate: int
    max_rate: int


class Slo(_Slo, total=False):
    """A workload's latency limit. The later keys are added for one trial, and a plan never has them."""

    # What an earlier trial has found.
    known_rate: int
    # Whether the steps run on a load generator.
    on_generator: bool


class _LoadStep(TypedDict):
    rate: int
    # On the monotonic clock of the host that made the load.
    started: float
    seconds: float
    # The latency, if the command printed one.
    value: float | None
    # `met`, `missed`, `generator saturated` or `unreadable`, and any cause other than the latency.
    outcome: str
    problem: str | None


class LoadStep(_LoadStep, total=False):
    """One offered rate in a search for the rate at SLO."""

    # How busy the measured host was.
    cpu_pct: float


class _Repeat(TypedDict):
    warmup: bool
    seconds: float
    stdout: str
    stderr: str


class Repeat(_Repeat, total=False):
    """One run of a workload's command."""

    # The controller adds the parsed numbers if it cannot store the output as it is.
    measurements: list[dict[str, Any]]
    # With an SLO, a repeat is a whole search.
    steps: list[LoadStep]
    # Windows has none.
    counters: RunCounters


class _WorkloadRecord(TypedDict):
    runs: list[Repeat]
    failure: str | None


class WorkloadRecord(_WorkloadRecord, total=False):
    """One workload in one trial. After a failure, the later keys may be absent."""

    # How many CPUs it was allowed to use.
    cpus: int
    noise_before: Counters
    noise_after: Counters
    usage: Usage
    # Not stored. While another host searched for the rate at SLO: the clock, the busy ticks and all ticks.
    cpu_log: list[list[float]]
    # Only if it ran in a container or a guest.
    inside: Inside
    # This host's counters for all runs together, if it has an SLO or if the runs have a load generator's.
    counters: RunCounters
    # The controller stores these two beside the trial.
    profile: Profile
    artifacts: Artifacts


class Serving(TypedDict, total=False):
    """What runs in a trial's boot, but should be off."""

    # Services.
    not_held: list[str]
    # Programs that listen on the network.
    listening: list[str]


class _Measured(Serving):
    before: State
    after: State
    # Empty if the runner saw that the trial could not count.
    workloads: dict[str, WorkloadRecord]


class Measured(_Measured, total=False):
    """One trial, as the host saw it."""

    settled: Settled
