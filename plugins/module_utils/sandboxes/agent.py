"""The runner's part inside a sandbox. It runs one workload, and reports the state that it sees there.

It sends `up`, gets the job, and sends `prepared`, a `port` if the load comes from another host, and the `record`.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import shutil
import socket
import struct
import sys
import tempfile
import tty
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..observe import state
from ..runner import accounts, artifacts, containment, execution, process, speculation, threads
from ..runner.job import Job
from . import kit
from .channel import Channel

if TYPE_CHECKING:
    from ..records.measured import InsideState, WorkloadRecord

CONTAINER, GUEST = "container", "guest"
# A guest's second serial port. The first is its console.
GUEST_PORT = "/dev/ttyS1"
# For a container that may write to no disk.
IN_MEMORY = "/run/sidelab-memory"
# From linux/sockios.h and linux/if.h.
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def main(kind: str) -> None:
    channel = _open_guest() if kind == GUEST else _open_container()
    with contextlib.suppress(EOFError):
        channel.send({"up": True})
        channel.send(containment.catch_errors(partial(_serve, kind, channel.receive(), channel)))
        # A guest that ended now could lose the end of its answer.
        channel.receive()


def _open_container() -> Channel:
    threads.start(_end_with_the_runner)
    return Channel(sys.stdin.buffer, sys.stdout.buffer)


def _end_with_the_runner() -> None:
    """End the container when its input closes. A daemon would keep it running after the runner was killed."""
    closing = select.poll()
    closing.register(sys.stdin, select.POLLRDHUP)
    closing.poll()
    os._exit(0)


def _open_guest() -> Channel:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    os.chdir(f"{kit.MOUNT}/files")
    port = os.open(GUEST_PORT, os.O_RDWR | os.O_NOCTTY)
    tty.setraw(port)
    return Channel(os.fdopen(port, "rb"), os.fdopen(os.dup(port), "wb"))


def _serve(kind: str, request: Mapping[str, Any], channel: Channel) -> dict[str, Any]:
    # An engine's daemon does not pass these on from the runner.
    for control in request["per_process"]:
        speculation.restrict(control)
    job = Job(**request["job"])
    provided = {"SIDELAB_PYTHON": f"{kit.MOUNT}/bin/python3"}
    if not os.path.exists(process.SHELL):
        provided[process.OTHER_SHELL] = " ".join(kit.build_command("sh"))
    job = replace(job, env=provided | job.env)
    folder = Path.cwd() if kind == GUEST else _copy_files()
    if account := accounts.find_account(job, None):
        for path in [folder, *folder.rglob("*")]:
            os.lchown(path, account.pw_uid, account.pw_gid)
    return containment.run(partial(_run_steps, job, folder, request, channel), account)


def _copy_files() -> Path:
    """Give the workload a folder that its user may write to, and that goes away with the container."""
    tempfile.tempdir = next(each for each in ("/var/tmp", "/tmp", "/", IN_MEMORY) if os.access(each, os.W_OK))
    folder = Path(tempfile.mkdtemp(prefix="sidelab-"))
    shutil.copytree(f"{kit.MOUNT}/files", folder, copy_function=shutil.copy, dirs_exist_ok=True)
    return folder


def _run_steps(job: Job, folder: Path, request: Mapping[str, Any], channel: Channel) -> dict[str, Any]:
    def await_load(port: str) -> None:
        channel.send({"port": port})
        channel.receive()

    seen, secrets = _read_state(), request["secrets"]
    shell = execution.make_shell(job, folder, secrets)
    record: WorkloadRecord = {"runs": [], "failure": None}
    with execution.record_failure(record):
        for step in ("check", "prepare"):
            execution.run_step(job, step, shell)
        channel.send({"prepared": True})
        work = partial(execution.measure, job, folder, secrets, await_load if request["awaits_load"] else None)
        record = artifacts.collect_after(work, job, folder, secrets)
    with execution.record_failure(record):
        execution.run_step(job, "cleanup", shell)
    return {"record": record, "state": seen}


def _read_state() -> InsideState:
    found = state.running_state()
    return {
        "boot_id": found["boot_id"],
        "kernel": found["kernel"],
        "vulnerabilities": found["vulnerabilities"],
        "per_process": found["per_process"],
    }
