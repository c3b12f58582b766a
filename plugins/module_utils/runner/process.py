"""Run one command: timed, bounded, and with none of its children left behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..alarm import alarm
from ..errors import HostError

STOP_WITHIN_S = 30
TAIL_BYTES = 2000
MAX_OUTPUT_BYTES = 16 * 2**20


class Shell(NamedTuple):
    """Where and how a workload's commands run."""

    cwd: Path
    env: Mapping[str, str]
    timeout_s: float
    scratch: Path | None
    secrets: Sequence[str] = ()

    def run(
        self, command: str, keep_output: bool = False, leftovers: contextlib.ExitStack | None = None
    ) -> dict[str, Any]:
        """Return the time and output of a command, with `failure` set if it went wrong.

        `status` is None if it gave no answer: it timed out, was killed or printed too much.
        What it leaves running is killed at once, or with `leftovers` when those are closed.
        """
        # Files, not pipes: nothing here has to wake up while the command runs.
        with tempfile.TemporaryFile(dir=self.scratch) as out, tempfile.TemporaryFile(dir=self.scratch) as err:
            with contextlib.ExitStack() as at_once:
                started = time.perf_counter()
                process = self.start(command, out, err)
                (leftovers or at_once).callback(stop, process)
                status = _wait(process, self.timeout_s)
                seconds = time.perf_counter() - started
            result: dict[str, Any] = {
                "seconds": seconds,
                "status": status if status is not None and status >= 0 else None,
                "stdout": self.tail(out, MAX_OUTPUT_BYTES if keep_output else TAIL_BYTES),
                "stderr": self.tail(err, MAX_OUTPUT_BYTES if keep_output else TAIL_BYTES),
            }
            too_long = keep_output and max(_size(out), _size(err)) > MAX_OUTPUT_BYTES
        if status is None:
            result["failure"] = f"timed out after {self.timeout_s:g} s"
        elif status:
            result["failure"] = _describe_exit(status, result["stderr"] or result["stdout"])
        elif too_long:
            result.update(status=None, stdout="", stderr="", failure=f"printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
        return result

    @contextlib.contextmanager
    def lasting(self, what: str, command: str) -> Iterator[Lasting]:
        """Keep a command running. At the end it is asked to stop, and then made to."""
        with tempfile.TemporaryFile(dir=self.scratch) as log:
            process = self.start(command, log, log)
            try:
                yield Lasting(what, process, self, log)
            finally:
                _kill_group(process, signal.SIGTERM)
                _wait(process, STOP_WITHIN_S)
                stop(process)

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


class Lasting(NamedTuple):
    what: str
    process: subprocess.Popen[bytes]
    shell: Shell
    log: IO[bytes]

    def require_alive(self) -> None:
        status = _status(self.process, os.WNOHANG)
        if status is not None:
            raise HostError(f"lost its {self.what}, which {_describe_exit(status, self.shell.tail(self.log))}")


def stop(process: subprocess.Popen[bytes]) -> None:
    """Kill a command and all that it started."""
    _kill_group(process)
    process.wait()


def _wait(process: subprocess.Popen[bytes], timeout_s: float) -> int | None:
    """The exit status, or None after a timeout. `Popen.wait(timeout)` polls, which adds to short commands."""
    expired = []

    def expire() -> None:
        expired.append(True)
        _kill_group(process)

    with alarm(timeout_s, expire):
        status = _status(process)
    return None if expired else status


def _status(process: subprocess.Popen[bytes], options: int = 0) -> int | None:
    # Not reaped yet, so the group's id cannot pass to another process before we kill the group.
    ended = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | options)
    if ended is None:
        return None
    return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status


def _kill_group(process: subprocess.Popen[bytes], how: int = signal.SIGKILL) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, how)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _describe_exit(status: int, output: str) -> str:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    last_line = output.strip().splitlines()[-1:]
    return f"{how}: {last_line[0][:300]}" if last_line else how
