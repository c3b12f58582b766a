"""Run one command with limits on time and output. Time it, and kill any children that it leaves behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from ..alarm import alarm
from ..errors import HostError
from ..observe import state
from . import encoded_secrets, masking
from .capture import Capture

SHELL = "/bin/sh"
# The variable with the words that start a shell, in a container whose image has none.
OTHER_SHELL = "SIDELAB_SHELL"
STOP_WITHIN_S = 30
TAIL_BYTES = 2000
# A command is killed if one stream exceeds its limit. The first is for output that is kept, the second for the rest.
MAX_OUTPUT_BYTES = 16 * 2**20
MAX_DISCARDED_BYTES = 2**30


class Shell(NamedTuple):
    """Where and how a workload's commands run."""

    cwd: Path
    env: Mapping[str, str]
    timeout_s: float
    # By variable, the values that are masked in the output.
    hidden: Mapping[str, str] = MappingProxyType({})
    # Those of them that are also masked where they are escaped or encoded.
    secrets: Mapping[str, str] = MappingProxyType({})

    def run(
        self, command: str, keep_output: bool = False, leftovers: contextlib.ExitStack | None = None
    ) -> dict[str, Any]:
        """Return the time and output of a command, with `failure` set if it went wrong.

        `status` is None if it gave no answer: it timed out, was killed or printed too much.
        What it leaves running is killed at once, or with `leftovers` when those are closed.
        """
        kept, most = (MAX_OUTPUT_BYTES, MAX_OUTPUT_BYTES) if keep_output else (TAIL_BYTES, MAX_DISCARDED_BYTES)
        out, err = self._capture(kept), self._capture(kept)
        with contextlib.ExitStack() as at_once:
            started = time.perf_counter()
            process = self._start(command, out, err)
            (leftovers or at_once).callback(stop, process)
            for capture in (out, err):
                capture.set_limit(most, lambda: _kill_group(process))
                at_once.callback(capture.drop_limit)
            status = _wait(process, self.timeout_s)
            seconds = time.perf_counter() - started
        result: dict[str, Any] = {
            "seconds": seconds,
            "status": status if status is not None and status >= 0 else None,
            "stdout": self.tail(out, kept),
            "stderr": self.tail(err, kept),
        }
        if max(out.total_bytes, err.total_bytes) > most:
            failure = f"printed more than {most >> 20} MiB. Send what is not needed to /dev/null"
            result.update(status=None, stdout="", stderr="", failure=failure)
        elif status is None:
            result["failure"] = f"timed out after {self.timeout_s:g} s"
        elif status:
            result["failure"] = _describe_exit(status, result["stderr"] or result["stdout"])
        return result

    @contextlib.contextmanager
    def run_in_background(self, what: str, command: str) -> Iterator[BackgroundCommand]:
        """Keep a command running during the block. Then send it SIGTERM, and later SIGKILL."""
        log = self._capture(TAIL_BYTES)
        process = self._start(command, log, log)
        try:
            yield BackgroundCommand(what, process, self, log)
        finally:
            _kill_group(process, signal.SIGTERM)
            _wait(process, STOP_WITHIN_S)
            stop(process)

    def tail(self, capture: Capture, limit: int = TAIL_BYTES) -> str:
        output = masking.mask_kernel_options(capture.read_tail(), state.running_tokens())
        masked = encoded_secrets.mask(output, self.secrets, keep_plain=True)
        if len(output) > limit:
            # Short masks must not move the cut back to where the capture may have split a value.
            limit = max(0, limit - max(0, len(output) - len(masked)))
        return masking.mask_tail(masked, limit, self.hidden).decode(errors="replace")

    def _capture(self, limit: int) -> Capture:
        # Keep a little more, so that a hidden value that starts before the cut can still be masked.
        longest = max((len(value.encode()) for value in self.hidden.values()), default=0)
        return Capture(limit + longest * (encoded_secrets.MOST_GROWTH if self.secrets else 1))

    def _start(self, command: str, out: Capture, err: Capture) -> subprocess.Popen[bytes]:
        try:
            # -e: a step that fails must not be covered by a later one that succeeds.
            return subprocess.Popen(
                [*self.env.get(OTHER_SHELL, SHELL).split(), "-ec", command],
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=out.writer,
                stderr=err.writer,
                start_new_session=True,
            )
        finally:
            for writer in {out.writer, err.writer}:
                os.close(writer)


class BackgroundCommand(NamedTuple):
    what: str
    process: subprocess.Popen[bytes]
    shell: Shell
    log: Capture

    def require_alive(self) -> None:
        status = _read_status(self.process, os.WNOHANG)
        if status is not None:
            raise HostError(
                f"lost its {self.what}, which {_describe_exit(status, self.shell.tail(self.log))}", code="command-died"
            )


def stop(process: subprocess.Popen[bytes]) -> None:
    """Kill a command and all that it started."""
    _kill_group(process)
    process.wait()


def _wait(process: subprocess.Popen[bytes], timeout_s: float) -> int | None:
    """Return the exit status, or None after a timeout. `Popen.wait(timeout)` polls, which would add to the time."""
    expired = []

    def expire() -> None:
        expired.append(True)
        _kill_group(process)

    with alarm(timeout_s, expire):
        status = _read_status(process)
    return None if expired else status


def _read_status(process: subprocess.Popen[bytes], options: int = 0) -> int | None:
    # Not reaped yet, so the group's id cannot pass to another process before we kill the group.
    ended = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | options)
    if ended is None:
        return None
    return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status


def _kill_group(process: subprocess.Popen[bytes], how: int = signal.SIGKILL) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, how)


def _describe_exit(status: int, output: str) -> str:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    last_line = output.strip().splitlines()[-1:]
    return f"{how}: {last_line[0][:300]}" if last_line else how
