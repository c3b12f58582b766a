"""Watch a host at its usual work for a few seconds: its event rates, and the processes that run under SSBD or STIBP."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import activity
from .process_table import list_pids, read_processes, read_switches, read_threads
from .state import STATUS_FIELDS

if TYPE_CHECKING:
    from ..records.survey import RestrictedProgram, Sample

SAMPLE_S = 3.0
MAX_PROGRAMS = 200
# What /proc/PID/status says of a control that is on for this thread, and not for the whole host.
_ON = {
    "store_bypass": ("thread mitigated", "thread force mitigated"),
    "indirect_branch": ("conditional disabled", "conditional force disabled"),
}


def take() -> Sample:
    restricted = _find_restricted()
    used_before = _read_use(restricted)
    started, before = time.monotonic(), activity.read_host()
    time.sleep(SAMPLE_S)
    seconds, counted = time.monotonic() - started, activity.subtract(activity.read_host(), before)
    programs: dict[tuple[object, ...], RestrictedProgram] = {}
    for pid, (name, cpu_s, switches) in _read_use(restricted).items():
        controls, filtered = restricted[pid]
        program = programs.setdefault(
            (name, filtered, *sorted(controls.items())),
            {"name": name, "controls": controls, "seccomp": filtered, "processes": 0, "cpu_s": 0, "switches": 0},
        )
        _, cpu_before_s, switches_before = used_before.get(pid, (name, cpu_s, switches))
        program["processes"] += 1
        program["cpu_s"] += max(0, cpu_s - cpu_before_s)
        program["switches"] += max(0, switches - switches_before)
    busiest = sorted(programs.values(), key=lambda each: -each["cpu_s"])[:MAX_PROGRAMS]
    # /proc can be mounted so that a user sees only their own processes.
    return {
        "seconds": seconds,
        "counters": counted,
        "restricted": busiest,
        "sees_all": os.path.exists("/proc/1/status"),
    }


def _find_restricted() -> dict[int, tuple[dict[str, str], bool]]:
    """Return each such process's controls, and whether it uses seccomp. Each thread has its own, and any one counts."""
    found: dict[int, tuple[dict[str, str], bool]] = {}
    for pid in list_pids():
        for status in read_threads(pid).values():
            if controls := {name: status[key] for name, key in STATUS_FIELDS.items() if status.get(key) in _ON[name]}:
                others, filtered = found.get(pid, ({}, False))
                found[pid] = {**controls, **others}, filtered or status.get("Seccomp", "0") != "0"
    return found


def _read_use(pids: Iterable[int]) -> dict[int, tuple[str, float, int]]:
    """Return each process's name, CPU time and context switches. Its command line may hold secrets, and is not read."""
    return {
        pid: (process.name, process.ticks / os.sysconf("SC_CLK_TCK"), sum(read_switches(pid).values()))
        for pid, process in read_processes(pids).items()
    }
