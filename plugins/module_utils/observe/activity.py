"""What the whole host has done since it booted, by the kernel's own counters."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..files import ROOT, fields, read

KIB = 1024


class CpuTicks(NamedTuple):
    """The time of all CPUs, in the order of /proc/stat. Guests' time is part of `user` and `nice`."""

    user: int = 0
    nice: int = 0
    system: int = 0
    idle: int = 0
    iowait: int = 0
    irq: int = 0
    softirq: int = 0
    steal: int = 0

    @property
    def busy(self) -> int:
        return self.user + self.nice + self.system + self.irq + self.softirq

    @property
    def total(self) -> int:
        """The time that the host had. That leaves out steal time."""
        return self.busy + self.idle + self.iowait


def read_ticks(root: Path = ROOT) -> CpuTicks:
    first_line = (read(root / "proc/stat") or "").partition("\n")[0]
    return _parse_ticks(first_line.removeprefix("cpu"))


def read_host(root: Path = ROOT) -> dict[str, float]:
    stat, memory = fields(root / "proc/stat", " "), fields(root / "proc/vmstat", " ")
    ticks, per_s = _parse_ticks(stat.get("cpu", "")), os.sysconf("SC_CLK_TCK")
    return {
        "user_s": (ticks.user + ticks.nice) / per_s,
        "system_s": ticks.system / per_s,
        "interrupt_s": (ticks.irq + ticks.softirq) / per_s,
        "idle_s": ticks.idle / per_s,
        "iowait_s": ticks.iowait / per_s,
        "steal_s": ticks.steal / per_s,
        "switches": int(stat.get("ctxt", 0)),
        "interrupts": int(stat.get("intr", "0").partition(" ")[0]),
        "faults": int(memory.get("pgfault", 0)),
        "major_faults": int(memory.get("pgmajfault", 0)),
        "read_bytes": KIB * int(memory.get("pgpgin", 0)),
        "written_bytes": KIB * int(memory.get("pgpgout", 0)),
    }


def subtract(after: Mapping[str, float], before: Mapping[str, float]) -> dict[str, float]:
    """Return how much each counter grew. Some can fall a little, as iowait does when a task changes its CPU."""
    return {name: max(0, round(value - before.get(name, 0), 6)) for name, value in after.items()}


def _parse_ticks(numbers: str) -> CpuTicks:
    return CpuTicks(*map(int, numbers.split()[: len(CpuTicks._fields)]))
