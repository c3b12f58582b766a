"""A table of the hosts that are in their sessions, kept under the last line of a terminal."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TextIO, cast

from ...common.clock import format_duration
from ...common.text import one_line

MAX_CELL = 32


class Table:
    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._rows: dict[str, Mapping[str, Any]] = {}
        self._hosts = self._done = self._drawn = 0
        # Ansible prints its workers' lines from another thread.
        self._lock = threading.Lock()
        self._pid = os.getpid()

    def start(self, hosts: int) -> None:
        self._hosts, self._done = hosts, 0

    def update(self, host: str, progress: Mapping[str, Any]) -> None:
        with self._lock:
            if progress.get("done"):
                self._rows.pop(host, None)
                self._done += 1
            else:
                self._rows[host] = progress
            self._erase()
            self._draw()

    def above(self, stream: TextIO) -> TextIO:
        """Return a stream that writes to `stream`, and keeps the table under what it writes."""
        return cast(TextIO, _Wrapper(stream, partial(self._write_above, stream)))

    def _write_above(self, stream: TextIO, text: str) -> int:
        if os.getpid() != self._pid:
            # A worker has only a copy of the table, and of its lock.
            return stream.write(text)
        with self._lock:
            self._erase()
            written = stream.write(text)
            stream.flush()
            if text.endswith("\n"):
                self._draw()
        return written

    def _erase(self) -> None:
        if self._drawn:
            self._write(f"\x1b[{self._drawn}F\x1b[J")
            self._drawn = 0

    def _draw(self) -> None:
        size = shutil.get_terminal_size()
        lines = self._lines(max(1, size.lines // 2 - 3)) if self._rows else []
        # Without wrapping, so that a line is one row whatever its letters' width.
        self._write("".join(f"\x1b[?7l{line}\x1b[?7h\n" for line in lines))
        self._drawn = len(lines)

    def _lines(self, most: int) -> list[str]:
        rows = [("Host", "Config", "Round", "Time left")]
        for host, each in list(self._rows.items())[:most]:
            left = format_duration(each["ends"] - time.time()) if "ends" in each else ""
            rows.append((one_line(host)[:MAX_CELL], one_line(each["doing"])[:MAX_CELL], each.get("round", ""), left))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
        waiting = self._hosts - self._done - len(self._rows)
        return ["", *table, f"{self._done} done, {len(self._rows)} in progress, {waiting} waiting"]

    def _write(self, text: str) -> None:
        self._terminal.write(text)
        self._terminal.flush()


class _Wrapper:
    """A stream with another `write`."""

    def __init__(self, stream: TextIO, write: Callable[[str], int]) -> None:
        self._stream, self.write = stream, write

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
