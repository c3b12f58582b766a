"""Measure who used the CPUs while a workload ran: its own processes, or other processes that work for it.

A workload's own processes are the descendants of the subreaper above this process, except the background load.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..observe import activity
from ..observe.process_table import Process, find_family, list_pids, read_processes
from . import connections, threads

if TYPE_CHECKING:
    from ..records.measured import Usage

# Other processes are measured for this long after the runs, to learn what they use without the workload.
CONTROL_S = 0.3
# Skip that measurement if they used less than this share of the workload's own CPU time.
NOTABLE_SHARE = 0.2
# Connections are sampled at growing intervals: 10 times in half a second, and 32 times in an hour.
FIRST_LOOK_S, LOOK_GROWTH = 0.01, 1.5
# Stands for the processes that have ended, or that this user cannot see.
_UNSEEN = (0, 0, "")


class _Snapshot(NamedTuple):
    clock_s: float
    # All the time of all CPUs, and the part of it in user mode.
    host_ticks: int
    host_user_ticks: int
    own_ticks: int
    # The user time of all processes under the subreaper.
    inside_user_ticks: int
    others: dict[tuple[int, int], Process]


class Meter:
    """Counts CPU time from its creation until `finish`."""

    def __init__(self, background_pids: Collection[int] = ()) -> None:
        self._subreaper, self._background = os.getppid(), background_pids
        self._totals: Counter[str] = Counter()
        self._seconds = self._looked_s = self._connected_s = 0.0
        self._others: Counter[tuple[int, int, str]] = Counter()
        self._start = self._take_snapshot()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self._add_span()
        try:
            yield
        finally:
            self._start = self._take_snapshot()

    def watching_connections(self) -> contextlib.AbstractContextManager[None]:
        return threads.alongside(self._watch_connections)

    def finish(self) -> Usage:
        end = self._add_span()
        usage: Usage = {
            "host_ticks": self._totals["host_ticks"],
            "own_ticks": self._totals["own_ticks"],
            "wall_ticks": round(self._seconds * os.sysconf("SC_CLK_TCK")),
            "connected_share": round(self._connected_s / self._looked_s, 2) if self._looked_s else 0,
        }
        if sum(self._others.values()) > max(1, NOTABLE_SHARE * usage["own_ticks"]):
            usage |= self._attribute_others(end)
        return usage

    def _attribute_others(self, end: _Snapshot) -> Usage:
        """Count what other processes used beyond what they use without the workload."""
        time.sleep(CONTROL_S)
        later = self._take_snapshot()
        anyway, control_s = _count_others(end, later), later.clock_s - end.clock_s
        excess = {key: ticks - anyway[key] * self._seconds / control_s for key, ticks in self._others.items()}
        return {
            "outside_ticks": round(sum(max(0, ticks) for ticks in excess.values())),
            "outside_name": max(excess, key=excess.__getitem__)[2],
            "cpus_busy_after": round(sum(anyway.values()) / os.sysconf("SC_CLK_TCK") / control_s, 2),
        }

    def _add_span(self) -> _Snapshot:
        start, end = self._start, self._take_snapshot()
        self._seconds += end.clock_s - start.clock_s
        self._totals["host_ticks"] += end.host_ticks - start.host_ticks
        self._totals["own_ticks"] += max(0, end.own_ticks - start.own_ticks)
        self._others += _count_others(start, end)
        return end

    def _take_snapshot(self) -> _Snapshot:
        table, host = read_processes(list_pids()), activity.read_ticks()
        inside = find_family(table, [self._subreaper])
        own = inside - find_family(table, self._background)
        programs = own - {self._subreaper, os.getpid()}
        return _Snapshot(
            clock_s=time.monotonic(),
            host_ticks=host.total,
            host_user_ticks=host.user + host.nice,
            own_ticks=sum(table[pid].ticks for pid in programs) + sum(table[pid].child_ticks for pid in own),
            inside_user_ticks=sum(table[pid].user_ticks + table[pid].child_user_ticks for pid in inside),
            others={(pid, table[pid].started): table[pid] for pid in table.keys() - inside},
        )

    def _watch_connections(self, ended: threading.Event) -> None:
        others = {pid for pid, _ in self._start.others}
        started, interval_s, last_s = time.monotonic(), FIRST_LOOK_S, 0.0
        while not ended.wait(interval_s):
            table = read_processes(list_pids() - others)
            own = find_family(table, [self._subreaper]) - find_family(table, self._background)
            # The runner's own sockets are those that it has inherited from the login.
            connected = connections.has_outside_server(own - {self._subreaper, os.getpid()})
            now_s = time.monotonic() - started
            self._looked_s += now_s - last_s
            if connected:
                self._connected_s += now_s - last_s
            last_s, interval_s = now_s, now_s * (LOOK_GROWTH - 1)


def _count_others(start: _Snapshot, end: _Snapshot) -> Counter[tuple[int, int, str]]:
    """Count other processes' ticks. Leave out kernel threads, which do disk and network work in every config."""
    used: Counter[tuple[int, int, str]] = Counter()
    unseen = end.host_user_ticks - start.host_user_ticks - (end.inside_user_ticks - start.inside_user_ticks)
    for key, process in end.others.items():
        before = start.others.get(key)
        unseen -= process.user_ticks - (before.user_ticks if before else 0)
        if not process.is_kernel_thread:
            used[(*key, process.name)] = process.ticks - (before.ticks if before else 0)
    used[_UNSEEN] = unseen
    return +used
