"""Count what one run uses, for the workload's processes and for the host. Nothing is read while the run lasts."""

from __future__ import annotations

import contextlib
import os
import resource
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..files import fields
from ..observe import activity
from ..observe.process_table import Process, find_family, list_pids, read_processes, read_switches

if TYPE_CHECKING:
    from ..records.measured import RunCounters

BLOCK_BYTES = 512


class _Own(NamedTuple):
    totals: dict[str, float]
    # By thread. Unlike the other counters, /proc does not add those of a process that has ended to its parent's.
    switches: dict[str, int]


class RunCounter:
    """The workload's processes are the descendants of the subreaper above this one, except the background load."""

    def __init__(self, background_pids: Collection[int] = ()) -> None:
        self._subreaper, self._background = os.getppid(), background_pids
        self._strangers: set[int] = set()

    @contextlib.contextmanager
    def counting(self) -> Iterator[RunCounters]:
        """Yield a record, which is filled when the block ends."""
        counted: RunCounters = {"own": {}, "host": {}}
        own_before, host_before = self._read_own(), activity.read_host()
        yield counted
        counted["host"] = activity.subtract(activity.read_host(), host_before)
        own = self._read_own()
        counted["own"] = activity.subtract(own.totals, own_before.totals)
        counted["own"]["switches"] += sum(activity.subtract(own.switches, own_before.switches).values())

    def _find_living(self) -> dict[int, Process]:
        """Return the workload's processes, such as its service. The host's other processes are read only once."""
        pids = list_pids()
        table = read_processes(pids - self._strangers)
        own = find_family(table, [self._subreaper]) - find_family(table, self._background)
        self._strangers = pids - own
        return {pid: table[pid] for pid in own - {os.getpid()}}

    def _read_own(self) -> _Own:
        # The runs are our own children, for which the kernel gives microseconds. /proc gives hundredths of a second.
        ended, tick_s = resource.getrusage(resource.RUSAGE_CHILDREN), 1 / os.sysconf("SC_CLK_TCK")
        totals = {
            "user_s": ended.ru_utime,
            "system_s": ended.ru_stime,
            "switches": ended.ru_nvcsw + ended.ru_nivcsw,
            "faults": ended.ru_minflt + ended.ru_majflt,
            "major_faults": ended.ru_majflt,
            "read_bytes": ended.ru_inblock * BLOCK_BYTES,
            "written_bytes": ended.ru_oublock * BLOCK_BYTES,
        }
        switches: dict[str, int] = {}
        for pid, process in self._find_living().items():
            user_ticks, disk = process.user_ticks + process.child_user_ticks, fields(Path(f"/proc/{pid}/io"), ":")
            totals["user_s"] += user_ticks * tick_s
            totals["system_s"] += (process.ticks + process.child_ticks - user_ticks) * tick_s
            totals["faults"] += process.faults
            totals["major_faults"] += process.major_faults
            totals["read_bytes"] += int(disk.get("read_bytes", 0))
            totals["written_bytes"] += int(disk.get("write_bytes", 0))
            switches.update(read_switches(pid))
        return _Own(totals, switches)
