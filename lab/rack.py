"""Many hosts in one container, whose boots are simulated. For faults and for scale, where guests are too slow."""

import subprocess
import uuid
from collections.abc import Sequence
from pathlib import Path

from . import containers, ssh
from .bmc.firmware import Chip

SCRIPT = Path(__file__).with_name("rack-host")
# From so many hosts on it pays to copy the programs out of the engine's layered file system.
MANY = 10
# The container has no capability to reboot anything, and its `reboot` only ends one host's namespace.
_SETUP = (
    "cat >/sbin/rack-host && chmod +x /sbin/rack-host && rm -f /.dockerenv /usr/sbin/reboot && "
    "printf '#!/bin/sh\\nkill 1\\n' >/usr/sbin/reboot && chmod +x /usr/sbin/reboot && "
    "printf '#!/bin/sh\\nrack-host menu self / >/run/menu && cp /run/menu /boot/grub/grub.cfg\\n' "
    ">/usr/sbin/update-grub"
)


def start(names: Sequence[str], folder: Path, image: Path) -> dict[str, int]:
    """Return each host's SSH port."""
    if not names:
        return {}
    options = ["--volume", "/rack", "--cap-add", "SYS_ADMIN", "--security-opt", "apparmor=unconfined"]
    containers.run("rack", folder, image, options, "while :; do sleep 1000 & wait; done")
    _inside(folder, "sh", "-c", _SETUP, stdin=SCRIPT.read_bytes())
    if len(names) >= MANY:
        _inside(folder, "cp", "-a", "/usr", "/rack/")
    ports = {name: ssh.free_port() for name in names}
    for name in names:
        (folder / f"{name}.racked").touch()
    lines = [f"rack-host install {name} {port} {_uuid(name, folder)}" for name, port in ports.items()]
    _inside(folder, "sh", "-e", stdin="\n".join(lines).encode())
    return ports


def holds(name: str, folder: Path) -> bool:
    return (folder / f"{name}.racked").exists()


def is_on(name: str, folder: Path) -> bool:
    return _inside(folder, "rack-host", "power", name, "is-on", check=False) == 0


def power_on(name: str, folder: Path) -> None:
    _inside(folder, "rack-host", "power", name, "on")


def power_off(name: str, folder: Path) -> None:
    _inside(folder, "rack-host", "power", name, "off")


def _uuid(name: str, folder: Path) -> str:
    """Its BMC's, if it has one."""
    if not (folder / f"{name}.bmc.json").exists():
        return str(uuid.uuid4())
    with Chip(name, folder).opened() as firmware:
        return str(firmware.hardware()["uuid"])


def _inside(folder: Path, *command: str, stdin: bytes = b"", check: bool = True) -> int:
    container = (folder / "rack.cid").read_text().strip()
    return subprocess.run([containers.engine(), "exec", "-i", container, *command], input=stdin, check=check).returncode
