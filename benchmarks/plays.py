"""Run a playbook as a user would, and say what it cost the controller."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from ansible_collections.sidelab.fleet.plugins.module_utils.runner.containment import PR_SET_CHILD_SUBREAPER

CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Cost:
    seconds: float
    # Of Ansible, its workers and every ssh, the shared connections too.
    cpu_s: float
    # The most that all of them held together, with shared pages counted once.
    peak_mib: float
    # The time of day, and the CPU seconds used until then.
    timeline: list[tuple[float, float]]


def play(
    folder: Path, playbook: Path, hosts: Mapping[str, object], variables: Mapping[str, object], forks: int
) -> Cost:
    (folder / "hosts.yml").write_text(yaml.safe_dump({"fleet": {"hosts": dict(hosts), "vars": dict(variables)}}))
    # A shared connection leaves its parent. It then falls to us, and its time is counted when it ends.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    earlier, before, started, peak_kib = set(_descendants(os.getpid())), os.times(), time.monotonic(), 0
    with TemporaryDirectory() as sockets, (folder / "play.log").open("w") as log:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("ansible-playbook"), "-i", "hosts.yml", "-f", str(forks), playbook],
            cwd=folder,
            env={
                **os.environ,
                "ANSIBLE_CONFIG": str(CHECKOUT / "ansible.cfg"),
                "ANSIBLE_SSH_CONTROL_PATH_DIR": sockets,
            },
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        timeline = []
        while process.poll() is None:
            ours = set(_descendants(os.getpid())) - earlier
            timeline.append((time.time(), sum(map(_cpu_s, sorted(ours)))))
            peak_kib = max(peak_kib, sum(map(_kib, ours)))
            with suppress(subprocess.TimeoutExpired):
                process.wait(2)
        seconds = time.monotonic() - started
        _end_connections(set(_children(os.getpid())) - earlier)
    if process.returncode:
        raise SystemExit(f"{playbook.name} failed:\n{(folder / 'play.log').read_text()[-3000:]}")
    after = os.times()
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(seconds, cpu_s, peak_kib / 1024, timeline)


def _end_connections(pids: set[int]) -> None:
    for pid in pids:
        os.kill(pid, signal.SIGTERM)
        os.waitpid(pid, 0)


def _children(pid: int) -> list[int]:
    with suppress(OSError):
        return [int(each) for path in Path(f"/proc/{pid}/task").glob("*/children") for each in path.read_text().split()]
    return []


def _descendants(pid: int) -> Iterator[int]:
    for child in _children(pid):
        yield child
        yield from _descendants(child)


def _cpu_s(pid: int) -> float:
    """Its own, and that of its children that have ended."""
    with suppress(OSError):
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return 0


def _kib(pid: int) -> int:
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0])
    return 0
