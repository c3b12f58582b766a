"""Counters that show whether something else took the CPU while it was measured."""

from __future__ import annotations

import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import CPU, ROOT, read
from .activity import read_ticks

if TYPE_CHECKING:
    from ..records.measured import Counters, Settled

WINDOW_S = 0.3
# In one window, the kernel's ticks resolve about a tenth of a CPU. A large host is a little busier when idle.
QUIET_CPUS = 0.15
QUIET_SHARE = 0.01


def read_counters(root: Path = ROOT) -> Counters:
    throttles = _read_numbers(root, "cpu[0-9]*/thermal_throttle/*_throttle_count")
    khz = _read_numbers(root, "cpu[0-9]*/cpufreq/scaling_cur_freq")
    ticks = read_ticks(root)
    return {
        "busy_ticks": ticks.busy,
        "idle_ticks": ticks.idle + ticks.iowait,
        "steal_ticks": ticks.steal,
        "load": float((read(root / "proc/loadavg") or "0").split()[0]),
        "throttle_events": sum(throttles) if throttles else None,
        "max_mhz": max(khz) / 1000 if khz else _read_nominal_mhz(root),
    }


def settle(patience_s: float) -> Settled:
    """Wait until the machine is idle, or the time is up. Return the wait and how many CPUs were still busy."""
    started = time.monotonic()
    quiet = max(QUIET_CPUS, QUIET_SHARE * (os.cpu_count() or 1))
    while True:
        busy = _measure_busy_cpus()
        waited = time.monotonic() - started
        if busy <= quiet or waited >= patience_s:
            return {"waited_s": round(waited, 2), "busy_cpus": round(busy, 2)}


def _measure_busy_cpus() -> float:
    first = read_ticks().busy
    started, own = time.monotonic(), time.process_time()
    time.sleep(WINDOW_S)
    busy_s = (read_ticks().busy - first) / os.sysconf("SC_CLK_TCK") - (time.process_time() - own)
    return max(0.0, float(busy_s) / (time.monotonic() - started))


def _read_nominal_mhz(root: Path) -> float | None:
    """Read the frequency from /proc/cpuinfo. A machine without frequency control, such as a guest, has no other."""
    found = re.findall(r"^cpu MHz\s*: ([\d.]+)", read(root / "proc/cpuinfo") or "", re.MULTILINE)
    return max(map(float, found), default=None)


def _read_numbers(root: Path, pattern: str) -> list[int]:
    texts = (read(path) or "" for path in (root / CPU).glob(pattern))
    return [int(text) for text in texts if text.isdigit()]
