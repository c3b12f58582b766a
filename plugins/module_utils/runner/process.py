"""Run one command: timed, bounded, and with none of its children left behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

TAIL_BYTES = 2000
MAX_OUTPUT_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Shell:
    """Where and how a workload's commands run."""

    cwd: Path
    env: Mapping[str, str]
    timeout_s: float
    scratch: Path
    secrets: Sequence[str] = ()

    def run(self, command: str, keep_output: bool = False) -> dict[str, Any]:
        """Return the time and output of a command, with `failure` set if it went wrong."""
        # Files, not pipes: nothing here has to wake up while the command runs.
        with tempfile.TemporaryFile(dir=self.scratch) as out, tempfile.TemporaryFile(dir=self.scratch) as err:
            started = time.perf_counter()
            process = self.start(command, out, err)
            timed_out = _wait(process, self.timeout_s)
            seconds = time.perf_counter() - started
            stop(process)
            result: dict[str, Any] = {
                "seconds": seconds,
                "stdout": self.tail(out, MAX_OUTPUT_BYTES if keep_output else TAIL_BYTES),
                "stderr": self.tail(err, MAX_OUTPUT_BYTES if keep_output else TAIL_BYTES),
            }
            too_long = keep_output and max(_size(out), _size(err)) > MAX_OUTPUT_BYTES
        if timed_out:
            result["failure"] = f"timed out after {self.timeout_s:g} s"
        elif process.returncode:
            result["failure"] = _describe_exit(process.returncode, result["stderr"] or result["stdout"])
        elif too_long:
            result.update(stdout="", stderr="", failure=f"printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
        return result

    def start(self, command: str, out: IO[bytes], err: IO[bytes]) -> subprocess.Popen[bytes]:
        # -e: a step that fails must not be covered by a later one that succeeds.
        return subprocess.Popen(
            ["/bin/sh", "-ec", command],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )

    def tail(self, file: IO[bytes], limit: int = TAIL_BYTES) -> str:
        # Secrets are hidden before the cut, which could otherwise leave half of one.
        margin = max((len(secret.encode()) for secret in self.secrets), default=0)
        file.seek(max(0, _size(file) - limit - margin))
        data = file.read()
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            data = data.replace(secret.encode(), b"*" * len(secret.encode()))
        return data[-limit:].decode(errors="replace")


def stop(process: subprocess.Popen[bytes]) -> None:
    """Kill a command and all that it started."""
    _kill_group(process)
    process.wait()


def _wait(process: subprocess.Popen[bytes], timeout_s: float) -> bool:
    """Block until the command ends. `Popen.wait(timeout)` polls, which adds to short commands."""
    expired = []

    def expire(*_: object) -> None:
        expired.append(True)
        _kill_group(process)

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, timeout_s)
    try:
        # Not reaped yet, so the group's id cannot pass to another process before we kill the group.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return bool(expired)


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _describe_exit(status: int, output: str) -> str:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    last_line = output.strip().splitlines()[-1:]
    return f"{how}: {last_line[0][:300]}" if last_line else how
