"""What containers and guests share: a process on the host, with the agent behind its standard streams."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, cast

from ..alarm import alarm
from ..errors import HostError
from ..runner import containment
from ..runner.capture import Capture
from ..runner.job import Job
from . import kit
from .channel import Channel

START_WITHIN_S = 600


class Sandbox(ABC):
    kind: str

    def __init__(self, job: Job, folder: Path) -> None:
        self.job, self.folder, self.home = job, folder, folder / kit.HOME
        self.start_within_s = min(job.timeout_s, START_WITHIN_S)

    @property
    @abstractmethod
    def image_file(self) -> str | None:
        """The path of the file with the user's image, from the workload's folder."""

    @abstractmethod
    def survey(self) -> dict[str, Any]:
        """Return what the plan must know, and change nothing. Raise if the host cannot run the sandbox."""

    @abstractmethod
    def prepare(self) -> None:
        """Make all that the trials need. The kit is there already."""

    @abstractmethod
    def start(self) -> AbstractContextManager[Agent]:
        """Start a fresh sandbox, wait for its agent, and remove the sandbox after the block."""

    @abstractmethod
    def identify(self, state: Mapping[str, Any]) -> str:
        """Name what ran. Trials are compared only if they agree in this."""

    @abstractmethod
    def clean_up(self) -> None:
        """Remove whatever lies outside the workload's folder."""


class Agent:
    """The runner's end of the conversation with an agent."""

    def __init__(self, kind: str, channel: Channel, log: Capture) -> None:
        self._kind, self._channel, self._log = kind, channel, log
        # How long a guest took to boot.
        self.boot_s: float | None = None

    def send(self, message: Mapping[str, object]) -> None:
        with contextlib.suppress(BrokenPipeError):  # the next `receive` says why
            self._channel.send(message)

    def await_start(self, limit_s: float, advice: str = "") -> None:
        try:
            self._receive(limit_s)
        except (EOFError, TimeoutError) as error:
            late = f" within {limit_s:g} s" if isinstance(error, TimeoutError) else ""
            raise HostError(
                f"could not start its {self._kind}{late}{self._quote_log()}{advice}", code="sandbox-not-started"
            ) from None

    def receive(self, limit_s: float) -> dict[str, Any]:
        try:
            return containment.raise_if_failed(self._receive(limit_s))
        except (EOFError, TimeoutError) as error:
            how = f"did not answer for {limit_s:g} s" if isinstance(error, TimeoutError) else "ended early"
            raise HostError(f"lost its {self._kind}, which {how}{self._quote_log()}", code="sandbox-lost") from None

    def _receive(self, limit_s: float) -> dict[str, Any]:
        def expire() -> None:
            raise TimeoutError

        with alarm(limit_s, expire):
            return self._channel.receive()

    def _quote_log(self) -> str:
        """Quote the last two lines that an engine or a console printed. A panic's own lines say little."""
        text = self._log.read_tail().decode(errors="replace")
        before, panic, after = text.partition("Kernel panic")
        text = before + panic + after.partition("\n")[0]
        lines = ["".join(filter(str.isprintable, line)).strip(" .")[:300] for line in text.splitlines()]
        last = [line for line in lines if line and "--help" not in line][-2:]
        return f": {'; '.join(last)}" if last else ""


@contextlib.contextmanager
def run_agent(
    kind: str, command: Sequence[str], folder: Path, env: Mapping[str, str], patience_s: float
) -> Iterator[Agent]:
    """Run the program that holds a sandbox. It is killed `patience_s` after the block, or if this process dies."""
    log, prctl = Capture(2**14), ctypes.CDLL(None).prctl
    try:
        holder = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log.writer,
            start_new_session=True,
            preexec_fn=lambda: prctl(containment.PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL)),
        )
    finally:
        os.close(log.writer)
    stdin, stdout = cast(IO[bytes], holder.stdin), cast(IO[bytes], holder.stdout)
    try:
        yield Agent(kind, Channel(stdout, stdin), log)
    finally:
        with contextlib.suppress(BrokenPipeError, subprocess.TimeoutExpired):
            stdin.close()
            holder.wait(patience_s)
        holder.kill()
        holder.wait()
        stdout.close()
