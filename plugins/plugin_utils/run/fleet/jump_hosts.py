"""The jump hosts on the way to a host, as ssh itself works them out."""

import shlex
import socket
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypedDict

from ..rebooting import READ_BOOT_ID

MAX_HOPS = 8
ANSWER_S = 10
# The program and its arguments, up to the destination.
Command = tuple[str, ...]


@dataclass(frozen=True)
class Hop:
    name: str
    port: int
    command: Command


class Relay(TypedDict):
    """A jump host of the inventory."""

    addresses: list[str]
    port: int
    boot_id: str | None
    # One or two of the hosts that are reached through it.
    serves: list[str]


def trace_route(command: Command, depth: int = 0) -> list[Hop]:
    """Return each jump host, nearest first, and then the host itself. The list is empty if ssh cannot tell."""
    options = _read_options(command) if depth < MAX_HOPS else {}
    if "hostname" not in options:
        return []
    own = Hop(options["hostname"], int(options["port"]), command)
    return [*(stop for hop in _list_jump_commands(command, options) for stop in trace_route(hop, depth + 1)), own]


def describe_all(commands: Mapping[str, Command], in_play: Collection[str]) -> list[Relay]:
    """Describe every jump host of an inventory. Read the boot id only of those that this run uses anyway."""
    with ThreadPoolExecutor(4) as pool:
        routes = dict(zip(commands, pool.map(trace_route, commands.values()), strict=True))
    users: dict[tuple[str, int], list[tuple[str, Hop]]] = {}
    for host, route in routes.items():
        for stop in route[:-1]:
            users.setdefault((stop.name, stop.port), []).append((host, stop))
    return [
        {
            "addresses": sorted(_resolve_name(name)),
            "port": port,
            "boot_id": next((_read_boot_id(stop) for host, stop in served if host in in_play), None),
            "serves": [host for host, _ in served[:2]],
        }
        for (name, port), served in users.items()
    ]


def find_dependent_host(host: str, own: Hop | None, boot_id: str | None, known: Iterable[Relay]) -> str | None:
    """Return a host that is reached through this one, or None."""
    for relay in known:
        same_door = own and own.port == relay["port"] and _resolve_name(own.name) & set(relay["addresses"])
        others = [other for other in relay["serves"] if other != host]
        if others and (same_door or boot_id == relay["boot_id"]):
            return others[0]
    return None


def is_answering(name: str, port: int) -> bool:
    """Tell whether an SSH server answers. This does not log in: a jump host may allow only forwarding."""
    try:
        with socket.create_connection((name, port), ANSWER_S) as connection:
            return bool(connection.recv(4))
    except OSError:
        return False


def _read_options(command: Command) -> dict[str, str]:
    lines = _read_output([command[0], "-G", *command[1:]]).splitlines()
    return {key: value for key, _, value in (line.partition(" ") for line in lines)}


def _list_jump_commands(command: Command, options: Mapping[str, str]) -> list[Command]:
    if jumps := options.get("proxyjump"):
        # As ssh does it: the last hop is the destination, behind the others, with the same configuration file.
        *earlier, last = jumps.split(",")
        file = [word for at, flag in enumerate(command) if flag == "-F" for word in command[at : at + 2]]
        file += [word for word in command if word.startswith("-F") and word != "-F"]
        behind = ["-J", ",".join(earlier)] if earlier else []
        return [(command[0], *file, *behind, last if last.startswith("ssh://") else f"ssh://{last}")]
    with suppress(ValueError):
        words = [word for word in shlex.split(options.get("proxycommand", "")) if word != "exec"]
        if words and PurePath(words[0]).name == "ssh":
            forwards = [at for at, word in enumerate(words) if word == "-W"]
            return [tuple(w for at, w in enumerate(words) if at not in forwards and at - 1 not in forwards)]
    return []


def _resolve_name(name: str) -> set[str]:
    """Return the name's addresses, and the name itself, which may resolve only behind another jump host."""
    try:
        return {name.lower(), *(str(found[4][0]) for found in socket.getaddrinfo(name, None))}
    except (OSError, UnicodeError):
        return {name.lower()}


def _read_boot_id(stop: Hop) -> str | None:
    quietly = ["-o", "BatchMode=yes", "-o", f"ConnectTimeout={ANSWER_S}"]
    words = _read_output([stop.command[0], *quietly, *stop.command[1:], READ_BOOT_ID]).split()
    return words[-1] if words else None


def _read_output(command: Sequence[str]) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * ANSWER_S, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace")


def find_other_names(commands: Mapping[str, Command], hosts: Collection[str]) -> list[tuple[str, str]]:
    """Pair each of the hosts with the inventory's other names that ssh reaches the same way, under any login."""
    names = defaultdict(list)
    for name, command in commands.items():
        names[_without_login(command)].append(name)
    ways = {host: _without_login(commands[host]) for host in hosts if host in commands}
    return [(host, name) for host, way in ways.items() for name in names[way] if name != host]


def _without_login(command: Command) -> Command:
    return tuple(word for before, word in zip(("", *command), command, strict=False) if "-l" not in (before, word))
