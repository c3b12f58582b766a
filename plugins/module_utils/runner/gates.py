"""Synchronise the runner with the controller, when a workload's load comes from another host.

The runner holds a gate's lock until the service is ready, and then sleeps on a pipe until the load has ended.
Neither side polls, and a runner that dies opens every gate.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
from pathlib import Path

from ..errors import HostError


class Gate:
    def __init__(self, spool: Path, key: str) -> None:
        self._lock_path, self._pipe_path = spool / f"{key}.gate", spool / f"{key}.pipe"

    def close(self, held: contextlib.ExitStack) -> None:
        """Lock the gate. Call this before the fork: the runner keeps the lock when `held` closes our own copies."""
        os.mkfifo(self._pipe_path, 0o600)
        self._lock = os.open(self._lock_path, os.O_WRONLY | os.O_CREAT, 0o600)
        self._pipe = os.open(self._pipe_path, os.O_RDWR)
        held.callback(os.close, self._lock)
        held.callback(os.close, self._pipe)
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def open(self) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_UN)

    def await_load(self, port: str, patience_s: float) -> None:
        os.write(self._lock, port.encode())
        self.open()
        if not select.select([self._pipe], [], [], patience_s)[0]:
            raise HostError(f"waited {patience_s:g} s in vain for its load", code="load-timeout")

    def await_service(self) -> str | None:
        """Wait for the service. Return its port, or None if it did not start."""
        with self._lock_path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            return lock.read() or None

    def end_load(self) -> None:
        with contextlib.suppress(OSError):  # nobody is waiting any more
            pipe = os.open(self._pipe_path, os.O_WRONLY | os.O_NONBLOCK)
            os.write(pipe, b"\n")
            os.close(pipe)
