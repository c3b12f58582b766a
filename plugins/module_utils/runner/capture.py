"""Keep the end of what a command prints. Memory use is bounded, and nothing is written to disk."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import threading
import time
from collections.abc import Callable

from . import threads

F_SETPIPE_SZ = 1031
PIPE_BYTES = 2**20
# After a small read the reader sleeps, so a command that prints many lines wakes it seldom.
SMALL_READ_BYTES, NAP_S = 2**15, 0.01


class Capture:
    """A pipe and its reader, which runs only when there is output. It ends when the last writer has closed the pipe."""

    def __init__(self, keep_bytes: int) -> None:
        self.total_bytes = 0
        self._keep_bytes, self._kept = keep_bytes, bytearray()
        self._limit: tuple[int, Callable[[], None]] | None = None
        self._lock = threading.Lock()
        self._reader, self.writer = os.pipe()
        self._open = True
        os.set_blocking(self._reader, False)
        threads.start(self._follow)

    def set_limit(self, limit_bytes: int, on_excess: Callable[[], None]) -> None:
        with self._lock:
            self._limit = limit_bytes, on_excess

    def drop_limit(self) -> None:
        with self._lock:
            self._limit = None

    def read_tail(self) -> bytes:
        self._drain()
        with self._lock:
            return bytes(self._kept[-self._keep_bytes :])

    def _follow(self) -> None:
        waiting = select.poll()
        waiting.register(self._reader, select.POLLIN)
        waiting.poll()
        # Enlarge the pipe only after the first output, because the kernel limits the large pipes of each user.
        with contextlib.suppress(OSError):
            fcntl.fcntl(self._reader, F_SETPIPE_SZ, PIPE_BYTES)
        while (size := self._drain()) is not None:
            if size < SMALL_READ_BYTES:
                time.sleep(NAP_S)
            waiting.poll()
        with self._lock:
            self._open = False
            os.close(self._reader)

    def _drain(self) -> int | None:
        """Take what the pipe holds. Return its size, or None at the end."""
        with self._lock:
            try:
                data = os.read(self._reader, PIPE_BYTES) if self._open else b""
            except BlockingIOError:
                return 0
            self.total_bytes += len(data)
            self._kept += data
            del self._kept[: -self._keep_bytes]
            if self._limit and self.total_bytes > self._limit[0]:
                self._limit[1]()
            return len(data) or None
