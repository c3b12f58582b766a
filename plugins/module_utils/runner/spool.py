"""Start work once, detached from the connection, and collect it as often as it takes."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import files
from ..errors import HostError


def run_once(folder: Path, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Do the work unless it was started before, wait for it without polling, and return its result."""
    if not folder.exists():
        # The controller asks for new work only when it has stored the old.
        for earlier in folder.parent.iterdir():
            shutil.rmtree(earlier)
        folder.mkdir()
        _detach(folder, work)
    with (folder / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    if not (folder / "result.json").exists():
        raise HostError("the workloads ended without a result: the host restarted, or its disk is full")
    result: dict[str, Any] = json.loads((folder / "result.json").read_text())
    if "error" in result:
        raise HostError(result["error"])
    return result


def _detach(folder: Path, work: Callable[[], dict[str, Any]]) -> None:
    with (folder / "lock").open("a") as lock:
        # The child inherits the lock, and holds it for exactly as long as it lives.
        fcntl.flock(lock, fcntl.LOCK_EX)
        child = os.fork()
        if child:
            os.waitpid(child, 0)
            return
        try:
            os.setsid()
            if os.fork() == 0:
                _work_in_background(folder, work)
        finally:
            os._exit(0)


def _work_in_background(folder: Path, work: Callable[[], dict[str, Any]]) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    os.chdir(folder)
    try:
        result = work()
    except Exception as error:  # nobody would see a traceback
        result = {"error": str(error) if isinstance(error, HostError) else repr(error)}
    files.replace(folder / "result.json", json.dumps(result).encode(), 0o600)
