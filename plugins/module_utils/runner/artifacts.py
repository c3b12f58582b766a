"""Pack the files that a workload writes in a trial, for the run folder. This runs as the workload's own user."""

from __future__ import annotations

import base64
import contextlib
import glob
import os
import stat
import zlib
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import HostError
from ..observe import state
from . import masking
from .job import Job

if TYPE_CHECKING:
    from ..records import Artifacts, WorkloadRecord

# For one workload in one trial.
MAX_BYTES, MAX_FILES = 16 * 2**20, 200
# For one pattern. The search ends there.
MAX_MATCHES = 100_000


def collect_after(
    work: Callable[[], WorkloadRecord], job: Job, folder: Path, secrets: Mapping[str, str]
) -> WorkloadRecord:
    """Do the work, and add the files that it wrote to its record. A workload that failed has the most useful ones."""
    if not job.artifacts:
        return work()
    home = os.path.realpath(job.directory(folder))
    earlier = _find_files(home, job.artifacts)
    record = work()
    written = [name for name, mark in _find_files(home, job.artifacts).items() if earlier.get(name) != mark]
    record["artifacts"] = _pack(home, written, masking.values_to_mask(job.env, secrets))
    return record


def _find_files(home: str, patterns: list[str]) -> dict[str, tuple[int, int, int]]:
    """Return each plain file that matches, smallest first, with what changes when it is written. Links do not count."""
    found = {}
    for pattern in patterns:
        for path in islice(glob.iglob(os.path.join(glob.escape(home), pattern), recursive=True), MAX_MATCHES):
            with contextlib.suppress(OSError):
                seen = os.lstat(path)
                if stat.S_ISREG(seen.st_mode) and os.path.realpath(path) == os.path.normpath(path):
                    found[os.path.relpath(path, home)] = seen.st_size, seen.st_ino, seen.st_ctime_ns
    return dict(sorted(found.items(), key=lambda item: item[1]))


def _pack(home: str, names: list[str], hidden: Mapping[str, str]) -> Artifacts:
    packed: Artifacts = {"files": {}, "left_out": {}}
    room = MAX_BYTES
    for name in names[:MAX_FILES]:
        shown = masking.mask_text(os.fsencode(name).decode(errors="backslashreplace"), hidden)
        try:
            content = _read_masked(os.path.join(home, name), room, hidden)
        except HostError as error:
            packed["left_out"][shown] = str(error)
            continue
        room -= len(content)
        while shown in packed["files"]:  # two names that differ only in what is masked
            shown += "+"
        packed["files"][shown] = base64.b64encode(zlib.compress(content, 1)).decode()
    if len(names) > MAX_FILES:
        packed["left_out"][f"{len(names) - MAX_FILES:,} more files"] = f"the limit is {MAX_FILES} files in a trial"
    return packed


def _read_masked(path: str, room: int, hidden: Mapping[str, str]) -> bytes:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            content = file.read(room + 1)
    except OSError as error:
        raise HostError(f"it cannot be read: {error.strerror}", code="unreadable-file") from None
    masked = masking.mask_kernel_options(content, state.running_tokens())
    masked = masking.mask_tail(masked, len(masked), hidden)
    if max(len(content), len(masked)) > room:
        raise HostError(f"the limit is {MAX_BYTES >> 20} MiB in a trial", code="too-large")
    if masked != content and b"\0" in content:
        # A mask would damage it.
        raise HostError("it is not text, and holds a value that must stay hidden", code="secret-in-file")
    return masked
