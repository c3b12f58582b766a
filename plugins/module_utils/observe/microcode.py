"""Describe the kernel's microcode loader: whether it is on, and what it logged. The log usually needs root."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import CPU, ROOT, read
from . import kernel_log

if TYPE_CHECKING:
    from ..records.state import MicrocodeLoader

MAX_LINES = 20
PLATFORM_MSR = 0x17


def describe(root: Path = ROOT, log: str | None = None) -> MicrocodeLoader:
    if log is None:
        log = kernel_log.read_whole() if root == ROOT else ""
    # Drop the CPU's number, so that the hundreds of equal lines on a large machine become one.
    lines = dict.fromkeys(re.findall(r"microcode: (?:CPU\d+:? )?(.*)", log))
    return {
        "loader": (root / CPU / "cpu0/microcode").is_dir(),
        "platform": _read_platform(root),
        "log": list(lines)[:MAX_LINES],
        "log_is_whole": kernel_log.is_whole(log),
    }


def _read_platform(root: Path) -> int | None:
    if flags := read(root / CPU / "cpu0/microcode/processor_flags"):
        return int(flags, 16)
    try:
        with (root / "dev/cpu/0/msr").open("rb") as registers:
            return 1 << (int.from_bytes(os.pread(registers.fileno(), 8, PLATFORM_MSR), "little") >> 50 & 7)
    except OSError:
        return None
