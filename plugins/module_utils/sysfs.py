"""Run-time switches under /sys and /proc/sys, set for a trial and put back afterwards."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from . import cmdline, switch_files
from .errors import HostError
from .files import CPU, ROOT, read

NAME = "run-time switch under /sys or /proc/sys"
JOURNAL = "run/sidelab-sysfs.json"
SMT = "/sys/devices/system/cpu/smt/control"


class Switch(NamedTuple):
    # Those that can be set and then left again. None takes a whole number up to `highest`.
    values: tuple[str, ...] | None
    # Whether it protects the host. Its values are then listed from the weakest to the strongest.
    protects: bool = False
    # Whether the kernel's vulnerability lines may change with it.
    changes_lines: bool = False
    highest: int = 10**9 - 1


_OFF_ON = ("0", "1")
# Only these are ever written. Other files may cut a host off, or act once and for all, like kernel.modules_disabled.
SWITCHES = {
    SMT: Switch(("on", "off"), protects=True, changes_lines=True),
    "/sys/module/kvm/parameters/nx_huge_pages": Switch(("N", "Y"), protects=True, changes_lines=True),
    "/sys/module/kvm_intel/parameters/vmentry_l1d_flush": Switch(
        ("never", "cond", "always"), protects=True, changes_lines=True
    ),
    "/proc/sys/kernel/unprivileged_bpf_disabled": Switch(("0", "2"), protects=True, changes_lines=True),
    "/proc/sys/kernel/numa_balancing": Switch(("0", "1", "2", "3")),
    "/proc/sys/kernel/timer_migration": Switch(_OFF_ON),
    "/proc/sys/kernel/sched_autogroup_enabled": Switch(_OFF_ON),
    "/proc/sys/vm/swappiness": Switch(None, highest=200),
    "/sys/module/kvm/parameters/halt_poll_ns": Switch(None),
    "/sys/kernel/mm/transparent_hugepage/enabled": Switch(("never", "madvise", "always")),
    "/sys/kernel/mm/transparent_hugepage/defrag": Switch(("never", "madvise", "defer+madvise", "defer", "always")),
}


class Switches(TypedDict):
    """The run-time switches under /sys and /proc/sys, by path."""

    values: dict[str, str]
    # The paths that a run has set and not put back.
    changed: list[str]
    # Why switching SMT off and on again would not leave the host as it was.
    smt_hazard: str | None


class SysfsFields(TypedDict, total=False):
    sysfs: Switches


def is_reversible(path: str, value: str | None) -> bool:
    """Return whether a switch can be set to this value, and be changed again."""
    if path not in SWITCHES or value is None:
        return False
    switch = SWITCHES[path]
    if switch.values:
        return value in switch.values
    return bool(re.fullmatch(r"0|[1-9][0-9]{0,8}", value)) and int(value) <= switch.highest


def is_weaker(path: str, value: str, than: str) -> bool:
    switch = SWITCHES[path]
    return bool(switch.protects and switch.values and switch.values.index(value) < switch.values.index(than))


def observe(root: Path = ROOT) -> SysfsFields:
    found = {path: value for path in SWITCHES if (value := _read(path, root)) is not None}
    changed = sorted(switch_files.read_journal(root / JOURNAL))
    return {"sysfs": {"values": found, "changed": changed, "smt_hazard": _find_smt_hazard(root)}}


def touched(root: Path = ROOT) -> bool:
    return (root / JOURNAL).exists()


def apply(values: Mapping[str, Any], dry_run: bool, root: Path = ROOT) -> bool:
    """Set these switches, and put back any others that an earlier call has set."""
    recorded = switch_files.read_journal(root / JOURNAL)
    # A switch goes away with its module, and then has nothing to put back.
    originals = {path: value for path, value in recorded.items() if _read(path, root) is not None}
    changes = {path: value for path, value in {**originals, **values}.items() if _read(path, root) != value}
    for path, value in changes.items():
        found = _read(path, root)
        if found is None:
            raise HostError(f"this boot has no {path}. Is its module loaded?", code="no-such-switch")
        _require_safe(path, value, originals.setdefault(path, found), root)
    if dry_run:
        return bool(changes)
    switch_files.write_journal(root / JOURNAL, originals)
    refusals = []
    for path, value in changes.items():
        try:
            switch_files.write(root / path.lstrip("/"), value)
        except HostError as error:  # one refusal must not keep the other switches from going back
            refusals.append(error)
    still_changed = {path: value for path, value in originals.items() if _read(path, root) != value}
    switch_files.write_journal(root / JOURNAL, still_changed)
    if refusals:
        raise refusals[0]
    return bool(changes)


def restore(dry_run: bool, root: Path = ROOT) -> bool:
    return apply({}, dry_run, root)


def _require_safe(path: str, value: str, original: str, root: Path) -> None:
    if not (is_reversible(path, value) and is_reversible(path, original)):
        raise HostError(f"{path} could not be set to {value} and back to {original}", code="cannot-set-back")
    if path == SMT and value != original and (hazard := _find_smt_hazard(root)):
        raise HostError(f"SMT could not be set back, as {hazard}", code="cannot-set-back")
    tokens = cmdline.split(read(root / "proc/cmdline") or "")
    if is_weaker(path, value, original) and cmdline.last_value(tokens, cmdline.TRIAL_OPTION) is None:
        raise HostError(
            f"{path} protects less at {value} than at {original}, so Sidelab sets that only in a trial's boot. "
            "Use run-matrix.yml, or the roles kernel_cmdline and reboot first",
            code="would-weaken",
        )


def _find_smt_hazard(root: Path) -> str | None:
    """Say why switching SMT off and on again would not leave the host as it was."""
    if any(root.glob("sys/fs/cgroup/cpuset/*/cpuset.cpus")):
        return "its cpusets are of cgroup version 1, and lose for good each CPU that goes offline"
    present, online = read(root / CPU / "present"), read(root / CPU / "online")
    if read(root / CPU / "smt/control") == "on" and present not in (None, online):
        return "some of its CPUs are offline, and would come online with SMT"
    return None


def _read(path: str, root: Path) -> str | None:
    return switch_files.read(root / path.lstrip("/"))
