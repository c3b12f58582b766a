"""The records that a host sends to the controller. They are plain JSON, and run folders store them.

Python 3.9 cannot mark one key as optional. So a record's private base has the keys that are always there, and the
record adds those that may be absent. Often a key is absent only in what the first release stored.

Host code imports this file only under TYPE_CHECKING, which saves time on a slow host.
"""

from __future__ import annotations

from typing import Any, TypedDict

from .run_time import RunTimeFields

# The running state


class KernelLog(TypedDict):
    # Whether the log starts at boot, so that no line has been lost.
    whole: bool
    # Only the lines about mitigations.
    lines: list[str]


class MicrocodeLoader(TypedDict):
    # Whether the kernel's loader is on.
    loader: bool
    # Intel's platform flag, which selects among the patches for one CPU signature.
    platform: int | None
    log: list[str]
    log_is_whole: bool


class WindowsState(TypedDict):
    # The kernel's raw answers about speculation control.
    words: dict[str, int | None]
    # The values that the registry held at start-up.
    registry: dict[str, object]
    vendor: str | None
    guest: bool
    tsx: bool | None
    bios_microcode: str | None


class CommandLineFields(TypedDict):
    cmdline: str
    cmdline_lengths: dict[str, int]


class _State(TypedDict):
    boot_id: str | None
    kernel: str
    arch: str
    # Values that could be secrets are hidden. On Windows, this has the registry's values.
    cmdline: str
    # The kernel's status line for each vulnerability.
    vulnerabilities: dict[str, str | None]
    smt_control: str | None
    smt_active: bool | None
    online_cpus: int
    # Each revision that some CPU reports.
    microcode: list[str]
    # The CPU flags that options or microcode switch.
    flags: list[str]
    bios_version: str | None
    # The speculation controls of the process that read the state.
    per_process: dict[str, str | None]


class State(_State, RunTimeFields, total=False):
    """What a config changes and a proof checks. A value that could not be read is None."""

    # The real length of each hidden token of `cmdline`.
    cmdline_lengths: dict[str, int]
    # The vendor, and the CPU flags that no option switches.
    features: list[str]
    # The parameters of KVM's modules.
    kvm: dict[str, str | None]
    kernel_log: KernelLog | None
    # Only in a run's stored survey: the run-time switches that its matrix names, as they were found.
    watched: dict[str, str]
    # Only if the caller asked for it.
    microcode_loader: MicrocodeLoader
    # Only a Windows host has this key.
    windows: WindowsState


# Locks


class Controller(TypedDict, total=False):
    """One ansible-playbook process. Any key may be absent in a stored copy: anyone on a host can write a lock."""

    id: str
    user: str
    machine: str
    # The boot and PID namespace in which `pid` has its meaning.
    processes: str
    pid: int
    # The start time, which tells the process from a later one with the same id.
    born: str | None


class Holder(Controller, total=False):
    """The content of a lock's file."""

    # The run's name for people, and its key.
    name: str
    run: str
    # The host's name in the inventory.
    host: str
    reboots: bool
    # Whether a hook must return the host to service.
    drained: bool


class Lock(TypedDict):
    """A lock that a run wants, or holds."""

    path: str
    holder: Holder
    # How long the lock lasts if it is not renewed.
    lease_s: float


class FoundLock(TypedDict):
    """A lock's file on a host."""

    path: str
    uid: int
    holder: Holder
    # 0 if the lock has expired.
    left_s: float


class Locks(TypedDict):
    # Where this run's lock belongs.
    folder: str
    held: list[FoundLock]


# The survey


class Processor(TypedDict):
    name: str
    vendor: str | None
    family: str | None
    model: str | None
    stepping: str | None


class Cpu(Processor):
    flags: list[str]


class Topology(TypedDict):
    sockets: int
    cores: int
    threads: int


class Virtualisation(TypedDict):
    hypervisor: str | None
    # Whether every instruction is translated, as by QEMU without KVM.
    emulated: bool


class Machine(Virtualisation):
    cpu: Cpu
    topology: Topology
    memory_mib: int
    dmi: dict[str, str | None]
    system: str | None
    # ID and ID_LIKE of /etc/os-release.
    system_ids: list[str]
    container: bool


class Identity(TypedDict):
    """What tells one machine from another. The host and its BMC both report it."""

    uuid: str | None
    serials: list[str | None]


class _Unit(TypedDict):
    # Its own name and its aliases.
    names: list[str]
    requires: list[str]
    before: list[str]


class Unit(_Unit, total=False):
    """A systemd unit, an init script or a Windows service."""

    # Without systemd: whether it can be kept off for one boot.
    can_hold: bool
    # On Windows: whether its program is in a system folder.
    of_the_system: bool


class Listener(TypedDict):
    """A socket that other machines can reach. An owner that cannot be seen is None."""

    # Such as `tcp/22`.
    port: str
    unit: str | None
    program: str | None


class _Startup(TypedDict):
    # `systemd`, `inittab`, `windows` or `other`.
    init: str
    units: dict[str, Unit]
    listeners: list[Listener]


class Startup(_Startup, total=False):
    """Everything that a host starts by itself."""

    # The systemd managers of the users whose own services start at boot.
    lingering: list[str]


class Services(TypedDict):
    # The installed units that fetch updates by themselves.
    updaters: list[str]
    # The real unit for each name in sidelab_services, or None if there is none.
    named: dict[str, str | None]


class Hazard(TypedDict):
    """A reason why a host might not come back from a reboot."""

    kind: str
    message: str


class RebootFacts(TypedDict, total=False):
    """What a plan must know before it reboots a host. A survey has these keys only if the run may reboot."""

    hazards: list[Hazard]
    # How the running boot differs from the default entry.
    not_default: str | None
    # What an earlier run has left in the boot files.
    leftovers: list[str]
    kernels: list[str]
    # Those that are unified kernel images, and the options that their addons give whatever an entry says.
    unified_kernels: list[str]
    fixed_options: list[str]
    # Why no other kernel may be booted.
    against_other_kernels: str
    # The options that make a failed boot restart, and so return to the default entry.
    fallback_options: list[str]
    work_dir_lasts: bool
    # The system folders whose changes a reboot would lose.
    not_lasting: list[str]
    # None without systemd.
    services: Services | None
    guests: list[str]
    identity: Identity
    startup: Startup


class _BootFacts(RebootFacts):
    loader: str | None
    # Whether a run has left anything to restore.
    touched: bool


class BootFacts(_BootFacts, total=False):
    # Whether the playbook apply has left anything to revert.
    applied: bool


class TuningOffer(TypedDict):
    # The governors that every CPU offers.
    governors: list[str]


class PerfAccess(TypedDict):
    installed: bool
    # Whether it may watch all CPUs, and not only its user's processes.
    whole_host: bool
    # Why it cannot be used at all.
    problem: str | None


class RestrictedProgram(TypedDict):
    """The processes of one program that have per-process mitigations on."""

    name: str
    # What /proc/PID/status says of each control that is on.
    controls: dict[str, str]
    seccomp: bool
    processes: int
    # During the sample.
    cpu_s: float
    switches: int


class Sample(TypedDict):
    """A few seconds of a host's usual work."""

    seconds: float
    counters: dict[str, float]
    restricted: list[RestrictedProgram]
    # Whether the login can see other users' processes.
    sees_all: bool


class _Survey(TypedDict):
    machine: Machine
    state: State
    boot: BootFacts
    # By workload: why the host cannot run it.
    unmet_needs: dict[str, list[str]]


class Survey(_Survey, total=False):
    """All that a plan must know of a host."""

    # Equal for two inventory names that reach one running system.
    instance: str
    # Only if the run may reboot.
    microcode: MicrocodeLoader
    tuning: TuningOffer
    # The kinds of run-time switch that a run has set and not put back.
    left_switched: list[str]
    # By workload, then by what is missing: the packages that provide it, or None if they are not known.
    installable: dict[str, dict[str, list[str] | None]]
    # Whether the work folder has files of workloads that ran as root.
    root_has_files: bool
    # For each workload whose container needs Docker's daemon: the other containers that the daemon starts at boot.
    docker_starts: dict[str, list[str]]
    # For each workload that names a container image: what that name stands for now, as in `Inside`.
    images: dict[str, str]
    # Only if a workload is to be profiled.
    perf: PerfAccess
    # Only if the caller asked for it, and never from Windows.
    sample: Sample
    # Not stored.
    locks: Locks
    # The controller adds this if the run sets the BIOS. axes/bios/survey.py has its fields.
    bios: dict[str, Any]


# What the runner returns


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
