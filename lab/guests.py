"""QEMU guests under software emulation, and their power switches."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from . import ssh

# Each reset starts QEMU afresh. Reusing it is three times slower, for the old boot's translated code.
# The loop keeps our standard output open as descriptor 3, and so holds the lock on it.
RESTARTING = """setsid sh -c 'while "$@"; do :; done' guest "$@" 3>&1 >&2 & echo $!"""


def start(name: str, folder: Path, image: Path, hardware: dict[str, object]) -> int:
    """Boot a guest on throw-away copies of the disks, and return its SSH port."""
    port = ssh.free_port()
    disks = sorted(image.glob("disk*.qcow2"))
    for disk in disks:
        overlay = ["-f", "qcow2", "-F", "qcow2", "-b", str(disk), str(folder / f"{name}.{disk.name}")]
        subprocess.run(["qemu-img", "create", "-q", *overlay], check=True)
    board: dict[str, object] = {"port": port, "hardware": hardware, "disks": [disk.stem for disk in disks]}
    if (image / "uefi-code.fd").exists():
        shutil.copyfile(image / "uefi-variables.fd", folder / f"{name}.variables.fd")
        board["uefi"] = str(image / "uefi-code.fd")
    (folder / f"{name}.board.json").write_text(json.dumps(board))
    power_on(name, folder)
    return port


def is_on(name: str, folder: Path) -> bool:
    with _switch(name, folder) as pid_file:
        return not _claim(pid_file)


def power_on(name: str, folder: Path) -> None:
    with _switch(name, folder) as pid_file, (folder / f"{name}.qemu.log").open("a") as log:
        if _claim(pid_file):
            boot = [sys.executable, str(Path(__file__).with_name("board.py")), name, str(folder.resolve())]
            pid_file.truncate(0)
            subprocess.run(
                ["sh", "-c", RESTARTING, "starter", *boot],
                check=True,
                stdin=subprocess.DEVNULL,
                stdout=pid_file,
                stderr=log,
            )


def power_off(name: str, folder: Path) -> None:
    """Cut the power, and return once the disk and the port are free."""
    with _switch(name, folder) as pid_file:
        while not _claim(pid_file):
            pid_file.seek(0)
            # Just after power-on the process group may not exist yet.
            with suppress(ProcessLookupError):
                os.killpg(int(pid_file.read()), signal.SIGKILL)
                fcntl.flock(pid_file, fcntl.LOCK_EX)


def stop_all(folder: Path) -> None:
    for board in folder.glob("*.board.json"):
        power_off(board.name.removesuffix(".board.json"), folder)


@contextmanager
def _switch(name: str, folder: Path) -> Iterator[IO[str]]:
    """One hand on the switch at a time. Gives the file that names the guest's process group."""
    with (folder / f"{name}.board.json").open() as board, (folder / f"{name}.pid").open("a+") as pid_file:
        fcntl.flock(board, fcntl.LOCK_EX)
        yield pid_file


def _claim(pid_file: IO[str]) -> bool:
    """A guest's processes inherit this lock, so it is free exactly when none is left, whatever the file says."""
    try:
        fcntl.flock(pid_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
