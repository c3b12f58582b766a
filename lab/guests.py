"""QEMU guests under software emulation: a real kernel and GRUB on a CPU model with the old flaws."""

import os
import signal
import subprocess
from pathlib import Path

from . import ssh


def start(name: str, folder: Path, image: Path) -> int:
    """Boot a guest on a throw-away copy of the disk, and return its SSH port."""
    port = ssh.free_port()
    disk = folder / f"{name}.qcow2"
    subprocess.run(
        ["qemu-img", "create", "-q", "-f", "qcow2", "-F", "qcow2", "-b", image / "disk.qcow2", disk],
        check=True,
    )
    options = {
        "-name": name,
        # Never KVM: the guest must see this CPU model's flaws, whatever the real CPU is.
        "-accel": "tcg,thread=single",
        "-machine": "q35,smm=off",
        "-cpu": "IvyBridge,-x2apic,-tsc-deadline",
        "-smp": "2,cores=1,threads=2",
        "-m": "768",
        "-display": "none",
        "-drive": f"file={disk},if=none,id=disk,cache=unsafe",
        "-netdev": f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22",
        "-chardev": f"file,id=console,append=on,path={folder / name}.console.log",
        "-serial": "chardev:console",
    }
    devices = ["nvme,drive=disk,serial=lab", "virtio-net-pci,netdev=net,romfile="]
    command = ["qemu-system-x86_64", "-nodefaults", "-no-reboot"]
    command += [word for option in options.items() for word in option]
    command += [word for device in devices for word in ("-device", device)]
    pid_file = f"{folder / name}.pid"
    # Each reset starts QEMU afresh. Reusing it is three times slower, for the old boot's translated code.
    restarting = 'echo $$ >"$0"; while "$@"; do :; done'
    with (folder / f"{name}.qemu.log").open("w") as log:
        detached = ["setsid", "--fork", "sh", "-c", restarting, pid_file, *command]
        subprocess.run(detached, check=True, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    return port


def stop_all(folder: Path) -> None:
    for pid_file in folder.glob("*.pid"):
        pid = int(pid_file.read_text())
        try:
            # A stale file may name somebody else's process by now.
            if str(pid_file).encode() in Path(f"/proc/{pid}/cmdline").read_bytes():
                os.killpg(pid, signal.SIGKILL)
        except (FileNotFoundError, ProcessLookupError):
            continue
