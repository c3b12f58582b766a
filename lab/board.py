"""One boot of a guest: a real kernel and boot loader on a CPU model with the old flaws.

Usage: board.py NAME FOLDER. Runs FOLDER/NAME.post, as firmware applies pending changes at power-on,
and then becomes the machine that FOLDER/NAME.hardware.json describes. Both files are optional.

That file overrides the flavour's own FLAVOUR.json. Their keys are those that `_hardware` reads, and:
  machine  QEMU's -machine
  disks    the disks that are connected, in the order in which the firmware tries them, such as ["disk2", "disk"]
  options  more of QEMU's options, as pairs. {stem} in a value stands for FOLDER/NAME
  tpm      whether it has a TPM 2.0
"""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any


def qemu_command(name: str, folder: Path) -> list[str]:
    stem = folder / name
    board = json.loads(Path(f"{stem}.board.json").read_text())
    described = Path(f"{stem}.hardware.json")
    hardware = board.get("hardware", {}) | (json.loads(described.read_text()) if described.exists() else {})
    options = [
        ("-name", name),
        # Never KVM: the guest must see this CPU model's flaws, whatever the real CPU is.
        # Each of its CPUs has a thread of its own, or turning one off would cost nothing.
        ("-accel", "tcg,thread=multi"),
        ("-machine", hardware.get("machine", "q35,smm=off")),
        ("-display", "none"),
        ("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{board['port']}-:22"),
        ("-chardev", f"file,id=console,append=on,path={stem}.console.log"),
        ("-serial", "chardev:console"),
        *_disks(stem, hardware.get("disks", board["disks"])),
        ("-device", "virtio-net-pci,netdev=net,romfile="),
        *_hardware(hardware),
        *((option, value.format(stem=stem)) for option, value in hardware.get("options", [])),
    ]
    if hardware.get("tpm"):
        options += _start_tpm(Path(f"{stem}.tpm"))
    if "uefi" in board:
        options.append(("-drive", f"if=pflash,format=raw,readonly=on,file={board['uefi']}"))
        options.append(("-drive", f"if=pflash,format=raw,cache=unsafe,file={stem}.variables.fd"))
    return ["qemu-system-x86_64", "-nodefaults", "-no-reboot", *(word for option in options for word in option)]


def _disks(stem: Path, disks: list[str]) -> list[tuple[str, str]]:
    drives = [("-drive", f"file={stem}.{disk}.qcow2,if=none,id={disk},cache=unsafe") for disk in disks]
    devices = [f"nvme,drive={disk},serial={disk.replace('disk', 'lab')}" for disk in disks]
    # Left alone, UEFI firmware tries disks that have moved only after the network and its shell.
    if disks != sorted(disks):
        devices = [f"{device},bootindex={at}" for at, device in enumerate(devices)]
    return [*drives, *(("-device", device) for device in devices)]


def _start_tpm(state: Path) -> list[tuple[str, str]]:
    """Start swtpm for this boot, and return the options that connect it. It ends when QEMU does."""
    if not state.exists():
        state.mkdir()
        subprocess.run(["swtpm_setup", "--tpm2", "--tpmstate", state, "--pcr-banks", "sha256"], check=True)
    qemus, its = (end.detach() for end in socket.socketpair())
    control = f"type=unixio,clientfd={its}"
    subprocess.Popen(
        ["swtpm", "socket", "--tpm2", "--terminate", "--tpmstate", f"dir={state}", "--ctrl", control], pass_fds=[its]
    )
    os.set_inheritable(qemus, True)
    return [
        ("-chardev", f"socket,id=swtpm,fd={qemus}"),
        ("-tpmdev", "emulator,id=tpm,chardev=swtpm"),
        ("-device", "tpm-crb,tpmdev=tpm"),
    ]


def _hardware(hardware: dict[str, Any]) -> list[tuple[str, str]]:
    cpu = hardware.get("cpu", "IvyBridge,-x2apic,-tsc-deadline")
    if "microcode" in hardware:
        # Under a hypervisor the kernel's microcode loader turns itself off.
        cpu += f",-hypervisor,ucode-rev={hardware['microcode'] << 32:#x}"
    threads = hardware.get("threads", 2)
    options = [("-cpu", cpu), ("-smp", f"{threads},cores=1,threads={threads}")]
    options.append(("-m", str(hardware.get("memory_mib", 768))))
    tables = {
        "bios_version": "type=0,vendor=Sidelab,date=01/01/2020,version=",
        "uuid": "type=1,uuid=",
        "serial": "type=1,serial=",
    }
    given = [key for key in tables if key in hardware]
    return [*options, *(("-smbios", tables[key] + str(hardware[key]).replace(",", ",,")) for key in given)]


def boot(name: str, folder: Path) -> None:
    post = folder / f"{name}.post"
    if post.exists():
        subprocess.run([post], check=False)
    command = qemu_command(name, folder)
    os.execvp(command[0], command)


if __name__ == "__main__":
    boot(sys.argv[1], Path(sys.argv[2]))
