"""Find out whether a workload's processes are clients of a server outside the workload."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..files import read

ESTABLISHED, LISTENING = "01", "0A"
# From linux/netlink.h, linux/sock_diag.h and linux/unix_diag.h.
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, REQUEST_DUMP = 4, 20, 0x301
SHOW_NAME_AND_PEER, UNIX_DIAG_NAME, UNIX_DIAG_PEER = 0x5, 0, 2
HEADER_BYTES = UNIX_MESSAGE_BYTES = 16


def has_outside_server(pids: Iterable[int]) -> bool:
    own = {inode for pid in pids for inode in _list_sockets(pid)}
    return bool(own) and (_has_network_server(own) or _has_unix_server(own))


def _list_sockets(pid: int) -> Iterator[int]:
    # A process may end at any time, and one that has become root is closed to us.
    with contextlib.suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(FileNotFoundError):
                target = os.readlink(f"/proc/{pid}/fd/{number}")
                if target.startswith("socket:["):
                    yield int(target[len("socket:[") : -1])


def _has_network_server(own: set[int]) -> bool:
    """Compare ports and not sockets: a port outlasts the short connections to a workload's own server."""
    tables = (read(Path("/proc/net", name)) or "" for name in ("tcp", "tcp6", "udp", "udp6"))
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    ends = [(row[1][-4:], row[2][-4:], row[3]) for row in rows if int(row[9]) in own]
    own_ports = {local for local, _, _ in ends}
    served = {local for local, _, state in ends if state == LISTENING}
    return any(
        state == ESTABLISHED and local not in served and remote not in own_ports for local, remote, state in ends
    )


def _has_unix_server(own: set[int]) -> bool:
    """Compare socket names: a server's end of a connection has the server's name. Datagrams do not count."""
    try:
        sockets = dict(_list_unix_streams())
    except OSError:  # a kernel without unix_diag
        return False
    names = {inode: found.get(UNIX_DIAG_NAME) for inode, found in sockets.items()}
    peers = (sockets[inode].get(UNIX_DIAG_PEER) for inode in own & sockets.keys() if not names[inode])
    servers = {names.get(struct.unpack("I", peer)[0]) for peer in peers if peer}
    return bool(servers - {None, *map(names.get, own)})


def _list_unix_streams() -> Iterator[tuple[int, dict[int, bytes]]]:
    """Yield each socket's inode and attributes. /proc/net/unix does not say who a socket's peer is."""
    request = struct.pack("BBxxIIIII", socket.AF_UNIX, 0, 0xFFFFFFFF, 0, SHOW_NAME_AND_PEER, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG) as kernel:
        kernel.send(
            struct.pack("IHHII", HEADER_BYTES + len(request), SOCK_DIAG_BY_FAMILY, REQUEST_DUMP, 0, 0) + request
        )
        while True:
            for kind, message in _split(kernel.recv(2**16), "IH", HEADER_BYTES):
                if kind != SOCK_DIAG_BY_FAMILY:
                    return
                socket_type, inode = struct.unpack_from("xBxxI", message)
                if socket_type != socket.SOCK_DGRAM:
                    yield inode, dict(_split(message[UNIX_MESSAGE_BYTES:], "HH", 4))


def _split(data: bytes, header: str, header_bytes: int) -> Iterator[tuple[int, bytes]]:
    """Split netlink messages or attributes. Both start with a length and a kind, and are padded to 4 bytes."""
    at = 0
    while at < len(data):
        length, kind = struct.unpack_from(header, data, at)
        yield kind, data[at + header_bytes : at + length]
        at += (length + 3) // 4 * 4
