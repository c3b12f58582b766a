"""Pack the files that a workload writes in a trial, for the run folder. This runs as the workload's own user."""

from __future__ import annotations

import base64
import contextlib
import glob
import os
import re
import stat
import zlib
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import HostError
from ..observe import state
from . import encoded_secrets, masking
from .job import Job

if TYPE_CHECKING:
    from ..records.measured import Artifacts, WorkloadRecord

# For one workload in one trial.
MAX_BYTES, MAX_FILES = 16 * 2**20, 200
# For one pattern. The search ends there.
MAX_MATCHES = 100_000
# Files past MAX_FILES that are named. The rest are counted.
MAX_NAMED = 2000
# A number or a short word turns up in data by chance, and a mask would damage that data.
_HARMLESS = re.compile(r".{0,7}|[-+\d.,: ]+(?:[eE][-+]?\d+)?")
_PASSWORD_NAME = re.compile(r"(?:PASS(?:WORD|WD|PHRASE)?|PWD?|SECRET|TOKEN|KEY|AUTH)\d*$", re.IGNORECASE)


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
    record["artifacts"] = _pack(home, written, _choose_hidden(job.env, secrets))
    return record


def _choose_hidden(env: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    private = {
        name: value for name, value in env.items() if _PASSWORD_NAME.search(name) or not _HARMLESS.fullmatch(value)
    }
    return masking.values_to_mask(private, secrets)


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
    packed: Artifacts = {"files": {}, "left_out": {}, "masked": []}
    room, too_many = MAX_BYTES, f"the limit is {MAX_FILES} files in a trial"
    for at, name in enumerate(names[: MAX_FILES + MAX_NAMED]):
        shown = encoded_secrets.mask(os.fsencode(name), hidden).decode(errors="backslashreplace")
        if at >= MAX_FILES:
            packed["left_out"][shown] = too_many
            continue
        try:
            content, is_changed = _read_masked(os.path.join(home, name), room, hidden)
        except HostError as error:
            packed["left_out"][shown] = str(error)
            continue
        room -= len(content)
        while shown in packed["files"]:  # two names that differ only in what is masked
            shown += "+"
        packed["files"][shown] = base64.b64encode(zlib.compress(content, 1)).decode()
        if is_changed:
            packed["masked"].append(shown)
    if (unnamed := len(names) - MAX_FILES - MAX_NAMED) > 0:
        packed["left_out"][f"{unnamed:,} more files"] = too_many
    return packed


def _read_masked(path: str, room: int, hidden: Mapping[str, str]) -> tuple[bytes, bool]:
    """Return the file's content with its masks, and whether it has any."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            content = file.read(room + 1)
    except OSError as error:
        raise HostError(f"it cannot be read: {error.strerror}", code="unreadable-file") from None
    tokens = state.running_tokens()

    def mask(data: bytes) -> bytes:
        return encoded_secrets.mask(masking.mask_kernel_options(data, tokens), hidden)

    masked = mask(content) if len(content) <= room else content
    if max(len(content), len(masked)) > room:
        raise HostError(f"the limit is {MAX_BYTES >> 20} MiB in a trial", code="too-large")
    is_damaged = masked != content and b"\0" in content
    if is_damaged or any(mask(view) != view for view in encoded_secrets.list_narrow_views(content, hidden)):
        raise HostError("it is binary or UTF-16, and holds a value that must stay hidden", code="secret-in-file")
    return masked, masked != content
