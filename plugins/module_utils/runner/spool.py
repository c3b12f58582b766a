"""Start work once, detached from the connection. Its result can be collected any number of times."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import shutil
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import files
from ..alarm import alarm
from ..errors import HostError
from .containment import Work, catch_errors, raise_if_failed
from .gates import Gate

FULL_BYTES = 2**20


class OverdueError(HostError):
    """The work took longer than its time limit."""


def run_once(folder: Path, work: Work) -> dict[str, Any]:
    start_once(folder, work)
    return collect(folder)


def start_once(folder: Path, work: Work, gates: Sequence[Gate] = ()) -> None:
    if folder.exists():
        return
    # The controller asks for new work only when it has stored the old, or given it up.
    for earlier in folder.parent.iterdir():
        stop(earlier)
        shutil.rmtree(earlier)
    folder.mkdir()
    with contextlib.ExitStack() as held:
        # The child inherits the locks, and holds them for exactly as long as it or its own children live.
        fcntl.flock(held.enter_context((folder / "lock").open("a")), fcntl.LOCK_EX)
        for gate in gates:
            gate.close(held)
        _detach(folder, work)


def collect(folder: Path, limit_s: float = 0) -> dict[str, Any]:
    """Wait for the work, and return its result. Stop the work if it exceeds `limit_s`."""
    if not ends_within(folder, limit_s):
        stop(folder)
        raise OverdueError(f"the workloads were stopped after {limit_s:.0f} s", code="timed-out")
    if not has_result(folder):
        full = shutil.disk_usage(folder).free < FULL_BYTES
        cause = (
            f"the disk that holds {folder.parents[2]} is full" if full else "the host restarted, or they were killed"
        )
        raise HostError(f"the workloads ended without a result: {cause}", code="no-result")
    return raise_if_failed(json.loads((folder / "result.json").read_text()))


def ends_within(folder: Path, seconds: float) -> bool:
    """Wait for the work without polling, and return whether it has ended. 0 seconds means no limit."""

    def expire() -> None:
        raise TimeoutError

    try:
        with (folder / "lock").open("a") as lock, alarm(seconds, expire):
            fcntl.flock(lock, fcntl.LOCK_EX)
    except TimeoutError:
        return False
    return True


def has_result(folder: Path) -> bool:
    return (folder / "result.json").exists()


def stop(folder: Path) -> None:
    """End work that is still going on, and wait for its tear-down."""
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with contextlib.suppress(ProcessLookupError, ValueError):
                os.kill(int(files.read(folder / "pid") or ""), signal.SIGKILL)
            fcntl.flock(lock, fcntl.LOCK_EX)


def _detach(folder: Path, work: Work) -> None:
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        runner = os.fork()
        if runner:
            (folder / "pid").write_text(str(runner))
        else:
            _work_in_background(folder, work)
    finally:
        os._exit(0)


def _work_in_background(folder: Path, work: Work) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    os.chdir(folder)
    files.replace(folder / "result.json", json.dumps(catch_errors(work)).encode(), 0o600)
