"""The sockets through which other machines can reach this host, and the programs behind them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import HostError
from ..files import ROOT, read
from . import commands, services

if TYPE_CHECKING:
    from ..records.survey import Listener

# The state of a TCP socket that listens, and of a UDP socket without a peer.
_WAITING = {"tcp": "0A", "udp": "07"}
_IN_SYSTEMD = re.compile(r"(^|:)/init\.scope$", re.MULTILINE)
_MAPPED_IPV4 = bytes(10) + b"\xff\xff"

# A listener whose owner has not been looked for: its `port` and its `inode`.
Socket = dict[str, str]


def list_reachable(root: Path = ROOT) -> list[Socket]:
    """List the listening sockets, except those on loopback and the kernel's own, such as WireGuard's."""
    found = []
    for table in ("tcp", "tcp6", "udp", "udp6"):
        protocol = table[:3]
        for line in (read(root / "proc/net" / table) or "").splitlines()[1:]:
            fields = line.split()
            address, _, port = fields[1].partition(":")
            if fields[3] == _WAITING[protocol] and fields[9] != "0" and not _is_loopback(address):
                found.append({"port": f"{protocol}/{int(port, 16)}", "inode": fields[9]})
    return found


def add_owners(found: Sequence[Socket], root: Path = ROOT) -> list[Listener]:
    """Add the unit and program of each listener. Only root sees every process's sockets."""
    processes = _find_processes({f"socket:[{each['inode']}]" for each in found}, root) if found else {}
    groups = {} if os.geteuid() == 0 or len(processes) == len(found) else _read_cgroups_by_inode()
    owned: list[Listener] = []
    for each in found:
        process = processes.get(f"socket:[{each['inode']}]")
        group = read(process / "cgroup") if process else groups.get(each["inode"])
        unit, program = _parse_unit(group or ""), read(process / "comm") if process else None
        if (
            _IN_SYSTEMD.search(group or "")
            and services.has_systemd(root)
            and (socket := _list_socket_units().get(each["port"]))
        ):
            unit, program = socket, None
        owned.append({"port": each["port"], "unit": unit, "program": program})
    return owned


def strangers(keep: Sequence[str], ports: Collection[str], root: Path = ROOT) -> list[str]:
    """Describe each listener that is neither on one of the ports, nor belongs to a service that may run."""
    unexpected = add_owners([each for each in list_reachable(root) if each["port"] not in ports], root)
    return sorted({describe(each) for each in unexpected if not is_kept(each, keep) and _serves(each, root)})


def is_kept(listener: Listener, keep: Sequence[str]) -> bool:
    return any(services.matches(name, keep) for name in (listener["unit"], listener["program"]) if name)


def get_owner(listener: Listener) -> str | None:
    return listener["unit"] or listener["program"]


def describe(listener: Listener) -> str:
    return f"{get_owner(listener) or 'a program that only root can see'} ({listener['port']})"


def _serves(listener: Listener, root: Path) -> bool:
    protocol, _, port = listener["port"].partition("/")
    lowest = int((read(root / "proc/sys/net/ipv4/ip_local_port_range") or "32768").split()[0])
    if get_owner(listener):
        return True
    # If even root sees no owner, the socket is the kernel's or has just closed. A high port is a client's, or NFS's.
    return os.geteuid() != 0 and int(port) < lowest and (protocol == "tcp" or services.has_systemd(root))


def _is_loopback(hexadecimal: str) -> bool:
    words = (int(hexadecimal[at : at + 8], 16) for at in range(0, len(hexadecimal), 8))
    address = b"".join(word.to_bytes(4, sys.byteorder) for word in words)
    if len(address) == 4 or address.startswith(_MAPPED_IPV4):
        return address[-4] == 127
    return address == bytes(15) + b"\x01"


def _find_processes(sockets: Collection[str], root: Path) -> dict[str, Path]:
    """Map each socket to the newest process that has it. systemd also holds the sockets of services it started."""
    found = {}
    for process in sorted((root / "proc").glob("[0-9]*"), key=lambda path: int(path.name)):
        with suppress(OSError):
            for descriptor in os.listdir(process / "fd"):
                with suppress(OSError):
                    if (target := os.readlink(process / "fd" / descriptor)) in sockets:
                        found[target] = process
    return found


def _read_cgroups_by_inode() -> dict[str, str]:
    """Map each socket's inode to its control group. From Linux 5.8 on, any user may ask for that."""
    try:
        return dict(re.findall(r"\bino:(\d+) .*?\bcgroup:(\S+)", commands.read_output("ss", "-Hlntue")))
    except HostError:
        return {}


def _parse_unit(group: str) -> str | None:
    found = re.search(r"/([^/\s]+\.(?:service|socket))(?:/|$)", group, re.MULTILINE)
    # A user's manager says nothing of the programs under it.
    return found[1] if found and not found[1].startswith("user@") else None


@cache
def _list_socket_units() -> dict[str, str]:
    """Map each port on which systemd itself listens to its socket unit."""
    listed = commands.read_output("systemctl", "list-sockets", "--show-types", "--full", "--no-legend")
    found = re.findall(r":(\d+)\S*\s+(Stream|Datagram)\s+(\S+\.socket)", listed)
    return {f"{'tcp' if kind == 'Stream' else 'udp'}/{port}": unit for port, kind, unit in found}
