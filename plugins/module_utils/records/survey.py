"""What is read from a host before it is planned."""

from __future__ import annotations

from typing import Any, TypedDict

from .locks import Locks
from .state import MicrocodeLoader, State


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
    # The kernels in /boot that the loader cannot boot.
    unlisted_kernels: list[str]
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
