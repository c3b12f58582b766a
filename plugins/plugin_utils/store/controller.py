"""Identify one ansible-playbook process, and tell whether it is still running."""

import getpass
import os
import secrets
import socket
from pathlib import Path
from typing import Unpack, cast

from ...module_utils.files import read
from ...module_utils.observe.state import boot_id
from ...module_utils.records.locks import Controller, FoundLock, Holder
from ..common.clock import format_duration
from ..common.text import one_line

TAKE_LOCK = (
    "If you know that the run has died, free the host now: "
    "ansible-playbook sidelab.fleet.restore -e sidelab_reboot_ok=true -e sidelab_take_lock=true"
)


def describe(pid: int) -> Controller:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container's uid need not have a name
        user = str(os.getuid())
    return {
        "id": secrets.token_hex(8),
        "user": user,
        "machine": socket.gethostname(),
        "processes": _process_space(),
        "pid": pid,
        "born": _read_start_time(pid),
    }


def is_alive(controller: Controller) -> bool | None:
    """Tell whether a controller is running. Return None if its processes cannot be seen from here."""
    pid = controller.get("pid")
    if controller.get("processes") != _process_space() or type(pid) is not int or pid <= 0:
        return None
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        return True if _read_start_time(pid) is None else _read_start_time(pid) == controller.get("born")
    return bool(_read_start_time(pid) == controller.get("born"))


def make_holder(controller: Controller, **more: Unpack[Holder]) -> Holder:
    return cast(Holder, {**controller, **more})


def name_holder(holder: Holder) -> str:
    """Name a lock's holder. The text is cleaned, because anyone on the host may have written it."""
    part = {key: str(holder.get(key, "?"))[:100] for key in ("name", "user", "machine", "pid")}
    return one_line("the run '{name}' of {user}@{machine} (process {pid})".format(**part))


def explain_lock(lock: FoundLock) -> str:
    holder = lock["holder"]
    if is_alive(holder):
        return explain_running(holder)
    return (
        f"it is locked by {name_holder(holder)}, which may still be running. Unless that run renews it, the lock "
        f"ends in at most {format_duration(lock['left_s'])}. {TAKE_LOCK}"
    )


def explain_running(holder: Holder) -> str:
    return f"it is locked by {name_holder(holder)}, which is running. Wait for it, or end it with `sidelab stop`"


def _process_space() -> str:
    """Identify this boot and PID namespace. Within them, a process id means the same process."""
    namespace = Path("/proc/self/ns/pid")
    return f"{boot_id()} {namespace.readlink()}" if namespace.exists() else socket.gethostname()


def _read_start_time(pid: int) -> str | None:
    """Return a process's start time, which tells it from a later one with the same id. A zombie gives "dead"."""
    fields = (read(Path(f"/proc/{pid}/stat")) or "").rpartition(")")[2].split()
    return None if not fields else "dead" if fields[0] == "Z" else fields[19]
