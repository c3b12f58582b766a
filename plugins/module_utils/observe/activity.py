"""What the whole host has done since it booted, by the kernel's own counters."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ..files import ROOT, fields

KIB = 1024


def read_host(root: Path = ROOT) -> dict[str, float]:
    stat, memory = fields(root / "proc/stat", " "), fields(root / "proc/vmstat", " ")
    ticks = [int(field) for field in stat.get("cpu", "").split()] + [0] * 8
    user, nice, system, idle, iowait, irq, softirq, steal = (each / os.sysconf("SC_CLK_TCK") for each in ticks[:8])
    return {
        "user_s": user + nice,
        "system_s": system,
        "interrupt_s": irq + softirq,
        "idle_s": idle,
        "iowait_s": iowait,
        "steal_s": steal,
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
