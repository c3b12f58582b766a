"""How lab hosts are reached: one SSH configuration per set of hosts, all on loopback."""

import contextlib
import random
import socket
import subprocess
import time
from pathlib import Path

START_TIMEOUT_S = 600
# Below the range from which Linux picks ports itself. Each is handed out once.
_unused_ports = iter(random.sample(range(20_000, 32_000), 1000))


def free_port() -> int:
    """A port that is free now, and that no outgoing connection will take while a guest restarts."""
    for port in _unused_ports:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("no free port on loopback")


def write_config(folder: Path, image: Path, ports: dict[str, int]) -> Path:
    """Describe each host, and `nowhere`, a name at which nothing listens."""
    hosts = "".join(f"Host {name}\n  Port {port}\n" for name, port in {**ports, "nowhere": free_port()}.items())
    config = folder / "ssh_config"
    config.write_text(
        f"{hosts}Host *\n  HostName 127.0.0.1\n  User root\n  HostKeyAlias lab\n  IdentitiesOnly yes\n"
        f'  IdentityFile "{image}/id_ed25519"\n  UserKnownHostsFile "{image}/known_hosts"\n'
    )
    return config


def wait_until_up(config: Path, host: str) -> None:
    deadline = time.monotonic() + START_TIMEOUT_S
    command = ["ssh", "-F", str(config), "-o", "BatchMode=yes", "-o", "ConnectTimeout=5", host, "true"]
    while subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False).returncode:
        if time.monotonic() > deadline:
            raise TimeoutError(f"{host} did not answer in {START_TIMEOUT_S} s; its logs are in {config.parent}")
        time.sleep(0.5)
