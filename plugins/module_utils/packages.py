"""Installing what workloads need, without starting a service or leaving one to start at the next boot."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .errors import HostError
from .files import ROOT
from .observe import commands

FAMILIES = {
    "debian": ("debian", "ubuntu"),
    "redhat": ("rhel", "fedora", "centos"),
    "suse": ("suse", "sles", "opensuse"),
}
SUFFIXES = {"debian": ".deb", "redhat": ".rpm", "suse": ".rpm"}
TIMEOUT_S = 3600
_QUIETLY = {
    "DEBIAN_FRONTEND": "noninteractive",
    # systemctl then ignores the packages' requests to start their servers.
    "SYSTEMD_OFFLINE": "1",
    # Ubuntu would restart the host's own services after a library's update.
    "NEEDRESTART_SUSPEND": "1",
    "LC_ALL": "C",
}
_APT = ("apt-get", "--yes", "-o", "DPkg::Lock::Timeout=600")


def family_of(system_ids: Sequence[str]) -> str | None:
    return next((family for family, ids in FAMILIES.items() if set(ids) & set(system_ids)), None)


def install(family: str, names: Sequence[str], files: Sequence[Path], root: Path = ROOT) -> list[str]:
    """Install from `files` with no network if there are any, else by name. Return the services kept off."""
    enabled = _enabled_units(root)
    try:
        _install(family, [str(path) for path in files] or list(names), offline=bool(files))
    finally:
        new = sorted(_enabled_units(root) - enabled)
        for link in new:
            link.unlink()
    return [link.name for link in new]


def _install(family: str, wanted: list[str], offline: bool) -> None:
    if family == "debian":
        sources = ["-o", "Dir::Etc::SourceList=/dev/null", "-o", "Dir::Etc::SourceParts=/dev/null"] * offline
        command = [*_APT, *sources, "install", "--no-install-recommends", "--no-remove", *wanted]
        problem = _attempt(command)
        if problem and not offline:
            # One unreachable source need not be the one that we need.
            _attempt([*_APT, "update"])
            problem = _attempt(command)
    elif family == "redhat":
        problem = _attempt(
            ["dnf", "-y", "--setopt=install_weak_deps=False", *["--disablerepo=*"] * offline, "install", *wanted]
        )
    else:
        # The user's own files need no signature, as with apt and dnf.
        # zypper makes a repository of them, which --disable-repositories would shut out too.
        before, after = ["--no-remote", "--no-refresh"] * offline, ["--allow-unsigned-rpm"] * offline
        problem = _attempt(["zypper", "--non-interactive", *before, "install", "--no-recommends", *after, *wanted])
    if problem:
        advice = "Add what is missing to" if offline else "On a host with no internet, use"
        raise HostError(f"installing packages failed: {problem}. {advice} sidelab_package_files")


def _attempt(command: list[str]) -> str | None:
    program = commands.find(command[0])
    if program is None:
        return f"{command[0]} is not installed"
    try:
        done = subprocess.run(
            [program, *command[1:]],
            env={**os.environ, **_QUIETLY},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=TIMEOUT_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"{command[0]} did not finish in {TIMEOUT_S} s"
    # zypper's 100 to 103 are news, such as that a reboot is due.
    if done.returncode == 0 or (command[0] == "zypper" and 100 <= done.returncode <= 103):
        return None
    last_lines = done.stdout.decode(errors="replace").strip().splitlines()[-4:]
    return " ".join(" ".join(last_lines).split()).rstrip(".") or f"{command[0]} exited with status {done.returncode}"


def _enabled_units(root: Path) -> set[Path]:
    return {path for path in root.glob("etc/systemd/system/*.wants/*") if path.is_symlink()}
