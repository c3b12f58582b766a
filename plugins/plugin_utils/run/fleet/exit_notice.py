"""A process that outlives ansible-playbook, and prints each host's state if the run is interrupted.

Ansible does not tell a playbook about Ctrl-C, and nothing inside Ansible could print after `kill -9`.
"""

import os
import select
from contextlib import suppress

from ...store.run_folder import RunFolder
from .invocations import read_invocations
from .overview import Overview


def watch_controller(run: RunFolder, controller_id: str, pid: int) -> None:
    """Fork the process. Do nothing if Ansible's output cannot be opened again, as with a socket."""
    with suppress(OSError):
        ended = os.pidfd_open(pid)
        output = os.open(f"/proc/{pid}/fd/1", os.O_WRONLY | os.O_APPEND | os.O_NOCTTY | os.O_NONBLOCK)
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            os.setsid()
            if not os.fork():
                _print_after_exit(ended, output, run, controller_id)
        finally:
            os._exit(0)


def _print_after_exit(ended: int, output: int, run: RunFolder, controller_id: str) -> None:
    for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {ended, output}:
        with suppress(OSError):
            os.close(descriptor)
    select.select([ended], [], [])
    if run.hosts() and any(
        start.controller["id"] == controller_id and not start.ended for start in read_invocations(run)
    ):
        os.set_blocking(output, True)
        with os.fdopen(output, "w", errors="replace") as file:
            print(f"\n{Overview.read(run).describe()}", file=file)
