"""The host's processes, as /proc shows them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from .. import files

PF_KTHREAD = 0x00200000
_SWITCHES = ("voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")


class Process(NamedTuple):
    name: str
    parent: int
    started: int
    is_kernel_thread: bool
    # Clock ticks of CPU time: its own, and those of the children that it has waited for.
    ticks: int
    user_ticks: int
    child_ticks: int
    child_user_ticks: int
    # Page faults, with those of its children.
    faults: int
    major_faults: int


def list_pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def read_processes(pids: Iterable[int]) -> dict[int, Process]:
    """Read these processes. Leave out those that have ended, or that this user may not see."""
    table = {}
    for pid in sorted(pids):
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                start, _, rest = file.read(4096).rpartition(b")")
        except OSError:
            continue
        if fields := rest.split():
            user, system, child_user, child_system = map(int, fields[11:15])
            table[pid] = Process(
                name=start.partition(b"(")[2].decode(errors="replace"),
                parent=int(fields[1]),
                started=int(fields[19]),
                is_kernel_thread=bool(int(fields[6]) & PF_KTHREAD),
                ticks=user + system,
                user_ticks=user,
                child_ticks=child_user + child_system,
                child_user_ticks=child_user,
                faults=sum(map(int, fields[7:11])),
                major_faults=sum(map(int, fields[9:11])),
            )
    return table


def read_threads(pid: int) -> dict[str, dict[str, str]]:
    """Return the status of each thread of a process."""
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:  # it has just ended
        return {}
    return {thread: files.fields(Path(f"/proc/{pid}/task/{thread}/status"), ":") for thread in threads}


def read_switches(pid: int) -> dict[str, int]:
    """Return the context switches of each thread of a process."""
    return {thread: sum(int(status.get(name, 0)) for name in _SWITCHES) for thread, status in read_threads(pid).items()}


def find_family(table: dict[int, Process], roots: Collection[int]) -> set[int]:
    """Return the roots and all their descendants."""
    children = defaultdict(list)
    for pid, process in table.items():
        children[process.parent].append(pid)
    family, waiting = set(), list(roots)
    while waiting:
        if (pid := waiting.pop()) not in family:
            family.add(pid)
            waiting += children[pid]
    return family & table.keys()
