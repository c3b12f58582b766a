"""A host's running state."""

from __future__ import annotations

from typing import TypedDict

from ..run_time import RunTimeFields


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
