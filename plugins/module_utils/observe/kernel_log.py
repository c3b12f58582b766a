"""What the kernel logged about its options at boot. Most systems show the log only to root."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import HostError
from . import commands

if TYPE_CHECKING:
    from ..records.state import KernelLog

MAX_LINES = 40
_SOURCES = (("dmesg",), ("journalctl", "--dmesg", "--boot", "--output=cat", "--no-pager"))
_FIRST_LINE = "Linux version "
# The kernel has chosen its mitigations by the time that it has started the other CPUs.
_LAST_RECORD = b";smp: Brought up "
# The log repeats the command line, secrets included. So only the text that a pattern matches is kept, and each
# pattern stops before any value.
_KEPT = re.compile(
    r"""
    (?:Spectre\ V2\ |RETBleed|ITS|VMSCAPE|Transient\ Scheduler\ Attacks|Speculative\ [A-Za-z ]{5,25}|tsx):\ (?:
        Ignoring\ unknown\ [A-Za-z_2]+ | [Uu]nknown\ (?:user\ space\ protection\ )?option | invalid\ option
        | [A-Za-z,]+\ selected,?\ but\ [A-Za-z' ]+ | Mitigation\ disabled\ at\ compile\ time
        | RSB\ stuff\ mitigation\ not\ supported
        | WARNING:\ (?:kernel\ not\ compiled|CPU\ does\ not|retbleed=stuff|ITS\ mitigation|Spectre-v2)[\w= -]+)
    | Unsupported\ mitigations | Kernel\ compiled\ without\ mitigations | mitigations:\ Enabled\ attack\ vectors
    | Malformed\ early\ option\ '[\w.-]+' | invalid\ for\ parameter\ `[\w.-]+'
    | CPU\ features:\ detected:\ Kernel\ page\ table\ isolation
    """,
    re.VERBOSE | re.ASCII,
)


def read(root: Path) -> KernelLog | None:
    """Return the summary of the kernel's ring buffer, or None where it cannot be read."""
    try:
        descriptor = os.open(root / "dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return None
    records = []
    try:
        # The device never ends: it says that a read would block.
        with contextlib.suppress(OSError):
            while record := os.read(descriptor, 8192):
                records.append(record)
                # On a host that has been up for long, newer messages have overwritten those of the boot.
                if _LAST_RECORD in record or _is_late(records[0]):
                    break
    finally:
        os.close(descriptor)
    return summarise(b"".join(records).decode(errors="replace"))


def read_whole() -> str:
    """Read the log's text. If the ring buffer has lost the boot's messages, add those from systemd's journal."""
    log = ""
    for command in _SOURCES:
        if not is_whole(log):
            with contextlib.suppress(HostError):
                log = commands.read_output(*command) + log
    return log


def summarise(log: str) -> KernelLog:
    """Keep the lines about mitigations. If `whole` is true, the log starts at boot, so no line has been lost."""
    return {"whole": is_whole(log), "lines": list(dict.fromkeys(_KEPT.findall(log)))[:MAX_LINES]}


def is_whole(log: str) -> bool:
    return _FIRST_LINE in log


def _is_late(record: bytes) -> bool:
    """Return whether this is not the boot's first record. A record starts with its level and its number."""
    return not re.match(rb"\d+,0,", record)
