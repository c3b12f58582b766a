"""Start and stop a guest's BMC. It must be started before the guest."""

import fcntl
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from .. import ssh
from . import firmware, server

CHECKOUT = Path(__file__).resolve().parents[2]
# The server keeps our standard output open, and so holds the lock on it.
DETACHED = 'setsid "$@" & echo $!'


def start(guest: str, folder: Path) -> None:
    """Start the BMC for a guest, which is given as NAME[:QUIRK,...].

    Write `sidelab_bmc` to NAME.bmc.json, and `sidelab_bios_images` to bios-images.json.
    """
    name, _, quirks = guest.partition(":")
    chip = firmware.Chip(name, folder)
    chip.create(quirks.split(",") if quirks else [])
    port = ssh.free_port()
    (folder / f"{name}.bmc.json").write_text(json.dumps(server.access(chip, port)))
    (folder / "bios-images.json").write_text(json.dumps(firmware.write_images(folder)))
    program = [sys.executable, "-m", "lab.bmc"]
    post = folder / f"{name}.post"
    at_power_on = shlex.join([*program, "post", name, str(folder)])
    post.write_text(f"#!/bin/sh\ncd {shlex.quote(str(CHECKOUT))} && exec {at_power_on}\n")
    post.chmod(0o755)
    with (folder / f"{name}.bmc.pid").open("w") as pid_file, (folder / f"{name}.bmc.log").open("w") as log:
        fcntl.flock(pid_file, fcntl.LOCK_EX)
        command = ["sh", "-c", DETACHED, "starter", *program, "serve", name, str(folder), str(port)]
        subprocess.run(command, cwd=CHECKOUT, check=True, stdin=subprocess.DEVNULL, stdout=pid_file, stderr=log)


def stop_all(folder: Path) -> None:
    for path in folder.glob("*.bmc.pid"):
        with path.open() as pid_file:
            try:
                fcntl.flock(pid_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:  # the server still holds the lock, so this is still its process id
                os.kill(int(pid_file.read()), signal.SIGKILL)
