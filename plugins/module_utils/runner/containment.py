"""Run work in a process of its own, and leave none of its descendants alive.

The worker runs under a subreaper, which inherits its orphans and kills them. That also happens if the caller dies.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import signal
import tempfile
from collections.abc import Callable, Mapping
from typing import IO, Any, TypeVar, cast

from ..errors import HostError
from ..observe.process_table import list_pids, read_processes
from . import accounts

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
# The time for the tear-down, after the work has been told to stop.
GRACE_S = 120

Work = Callable[[], Mapping[str, object]]
_Result = TypeVar("_Result", bound=Mapping[str, object])


def run(work: Callable[[], _Result], account: accounts.Account | None = None) -> _Result:
    with tempfile.TemporaryFile() as answer:
        os.waitpid(_fork(lambda: _run_subreaper(work, account, answer)), 0)
        answer.seek(0)
        try:
            result: dict[str, Any] = json.load(answer)
        except ValueError:
            raise HostError(
                "ended without a result: it was killed, or memory or the disk is full", code="no-result"
            ) from None
    return cast("_Result", raise_if_failed(result))


def catch_errors(work: Work) -> Mapping[str, object]:
    """Return the work's result or its error, as a dict that can be sent to another process."""
    try:
        return work()
    except HostError as error:
        return {"error": str(error), "code": error.code}
    except Exception as error:  # nobody would see a traceback
        return {"error": str(error) if isinstance(error, OSError) else repr(error)}


def raise_if_failed(result: dict[str, Any]) -> dict[str, Any]:
    """Return a result from `catch_errors`, or raise its error."""
    if "error" in result:
        raise HostError(result["error"], code=result.get("code", "unexpected-error"))
    return result


def _fork(child: Callable[[], None]) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            child()
        finally:
            os._exit(0)
    return pid


def _run_subreaper(work: Work, account: accounts.Account | None, answer: IO[bytes]) -> None:
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    worker = _fork(lambda: _run_worker(work, account, answer))

    def pass_on(*_: object) -> None:
        os.kill(worker, signal.SIGTERM)
        signal.alarm(GRACE_S)

    signal.signal(signal.SIGALRM, lambda *_: os.kill(worker, signal.SIGKILL))
    signal.signal(signal.SIGTERM, pass_on)
    prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
    while os.wait()[0] != worker:
        pass
    for handled in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(handled, signal.SIG_IGN)
    _kill_descendants()


def _run_worker(work: Work, account: accounts.Account | None, answer: IO[bytes]) -> None:
    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise HostError("was stopped", code="stopped")

    def as_its_user() -> Mapping[str, object]:
        if account:
            accounts.switch(account)
        return work()

    signal.signal(signal.SIGTERM, stop)
    answer.write(json.dumps(catch_errors(as_its_user)).encode())
    answer.flush()


def _kill_descendants() -> None:
    """Kill our children until none is left: we inherit theirs each time. We cannot kill one that became root."""
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        while killed := [child for child in _list_children() if _kill(child)]:
            for child in killed:
                os.waitpid(child, 0)


def _list_children() -> list[int]:
    return [pid for pid, process in read_processes(list_pids()).items() if process.parent == os.getpid()]


def _kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except PermissionError:
        return False
    return True
