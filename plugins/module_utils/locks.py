"""Allow one run on a host at a time. A lock is a file that names its holder. Its modification time is its expiry.

Each run has its own file. So a run can ignore another user's expired lock, which it may be unable to remove.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import stat
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, cast

from . import files
from .errors import HostError

if TYPE_CHECKING:
    from .records.locks import FoundLock, Holder, Lock

FOLDER = "/var/tmp"
PREFIX, SUFFIX = "sidelab-lock-", ".json"
MAX_BYTES = 4096


def describe(holder: Holder, folder: str, lease_s: float) -> Lock:
    """Describe the lock of this run and host. The name is stable, so a resumed run finds its own lock."""
    import hashlib  # slow to load, and only the controller needs it

    name = hashlib.sha256(repr((holder["run"], holder["host"])).encode()).hexdigest()[:16]
    return {"path": f"{folder}/{PREFIX}{name}{SUFFIX}", "holder": holder.copy(), "lease_s": lease_s}


def folder_for(lock_dir: str, work_dir: str, lasts: bool = True) -> str:
    """Choose the folder for locks: `lock_dir`, which all runs and users share.

    Use `work_dir` if `lock_dir` cannot be written, or if `lasts` is false because a reboot would empty it.
    """
    closed = os.path.exists(lock_dir) and not os.access(lock_dir, os.W_OK)
    return os.path.expanduser(lock_dir if lasts and not closed else work_dir)


def held(folder: str) -> list[FoundLock]:
    """List every lock with the seconds that it has left, which are 0 if it has expired."""
    found: list[FoundLock] = []
    for path in sorted(Path(folder).glob(f"{PREFIX}*{SUFFIX}")):
        with contextlib.suppress(OSError, ValueError), _open_safely(path) as file:
            status = os.fstat(file)
            left_s = max(0.0, status.st_mtime - time.time())
            found.append({"path": str(path), "uid": status.st_uid, "holder": _read_holder(file), "left_s": left_s})
    return found


def conflict(ours: Holder, theirs: Holder) -> bool:
    """Return whether two holders exclude each other. A run may lock a machine under two names, unless it reboots it."""
    aliases = ours["run"] == theirs.get("run") and ours["host"] != theirs.get("host")
    return ours != theirs and not (aliases and not ours["reboots"] and not theirs.get("reboots"))


def take(lock: Lock, busy_s: float, dead: Collection[str | None]) -> list[FoundLock]:
    """Take the lock, or return the locks that prevent it. `dead` has the ids of holders that are known to be dead."""
    path = Path(lock["path"])
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.lock_folder(path.parent):
        others = [each for each in held(str(path.parent)) if conflict(lock["holder"], each["holder"])]
        live = [each for each in others if each["left_s"] and each["holder"].get("id") not in dead]
        if live:
            return live
        for other in others:
            # If its holder is still alive, it stops at its next step.
            with contextlib.suppress(OSError):
                _remove(Path(other["path"]), with_code=other["path"] != str(path))
        _write(path, lock["holder"], time.time() + lock["lease_s"] + busy_s)
    return []


def renew(lock: Lock | None, busy_s: float = 0) -> None:
    """Extend the lock by `busy_s` plus its lease."""
    if lock is None:
        return
    locks = held(_get_folder(lock))
    others = [each for each in locks if each["left_s"] and conflict(lock["holder"], each["holder"])]
    ours = next((each for each in locks if _is_same_lock(lock, each)), None)
    if ours is None or (others and not ours["left_s"]):
        raise LockLostError(
            "this run no longer holds its lock: another run or the playbook sidelab.fleet.restore has taken it",
            code="lock-lost",
        )
    with _open_safely(Path(lock["path"])) as file:
        os.utime(file, (time.time(), time.time() + lock["lease_s"] + busy_s))


@contextlib.contextmanager
def busy(lock: Lock | None, seconds: float) -> Iterator[None]:
    """Hold the lock during work on the host. The lease starts when the work ends, even if the controller is gone."""
    renew(lock, seconds)
    # Use a handler and not SIG_IGN, which the workloads would inherit.
    previous = signal.signal(signal.SIGHUP, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, previous)
        renew(lock)


def release(lock: Lock) -> None:
    if any(_is_same_lock(lock, each) for each in held(_get_folder(lock))):
        _remove(Path(lock["path"]), with_code=True)


def break_all(folders: Collection[str]) -> None:
    for path in (path for folder in folders for path in Path(folder).glob(f"{PREFIX}*{SUFFIX}")):
        _remove(path, with_code=True)


def code_folder(path: str) -> str:
    """Return the folder in which a lock's holder keeps Sidelab's host code."""
    return path.removesuffix(SUFFIX) + ".code"


class LockLostError(HostError):
    """Another run, or a restore, has taken the lock."""


def _is_same_lock(lock: Lock, found: FoundLock) -> bool:
    return (found["path"], found["holder"]) == (lock["path"], lock["holder"])


def _get_folder(lock: Lock) -> str:
    return os.path.dirname(lock["path"])


def _read_holder(file: int) -> Holder:
    holder = json.loads(os.read(file, MAX_BYTES))
    if not isinstance(holder, dict):
        raise ValueError("not a lock")
    return cast("Holder", holder)


def _write(path: Path, holder: Holder, expiry: float) -> None:
    path.unlink(missing_ok=True)
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL)
    try:
        os.fchmod(file, 0o644)
        os.write(file, json.dumps(holder).encode())
        os.utime(file, (time.time(), expiry))
        os.fsync(file)
    finally:
        os.close(file)


def _remove(path: Path, with_code: bool) -> None:
    import shutil  # slow to load, and seldom needed

    if with_code:
        shutil.rmtree(code_folder(str(path)), ignore_errors=True)
    path.unlink(missing_ok=True)


@contextlib.contextmanager
def _open_safely(path: Path) -> Iterator[int]:
    # Anyone can make names in this folder, and we may be root.
    file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        if not stat.S_ISREG(os.fstat(file).st_mode):
            raise OSError(f"{path} is not a file")
        yield file
    finally:
        os.close(file)
