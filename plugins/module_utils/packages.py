"""Install what workloads need, without starting or enabling any service."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from .errors import HostError
from .files import ROOT, content, replace
from .observe import commands, services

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
    "SIDELAB_INSTALLING": "1",
}
# It denies only what our own install asks for, so it does no harm if a crash leaves it behind.
_POLICY = b'#!/bin/sh\n# Left by Sidelab, and safe to delete.\n[ -z "$SIDELAB_INSTALLING" ] || exit 101\n'
# How systemd, OpenRC and runit enable a service, and how System V init does.
_NAMED_LINKS = ("etc/systemd/system/*.wants/*", "etc/runlevels/*/*", "etc/runit/runsvdir/default/*")
_RC_LINKS = ("etc/rc[S1-5].d/S[0-9][0-9]?*", "etc/rc.d/rc[1-5].d/S[0-9][0-9]?*")
_APT = ("apt-get", "--yes", "-o", "DPkg::Lock::Timeout=600")


def find_family(system_ids: Sequence[str]) -> str | None:
    return next((family for family, ids in FAMILIES.items() if set(ids) & set(system_ids)), None)


def install(family: str, names: Sequence[str], files: Sequence[Path], root: Path = ROOT) -> list[str]:
    """Install `files` offline if there are any, or else `names`. Return the new services, which stay disabled."""
    enabled = _find_enabled(root)
    try:
        with _deny_starts(family, root):
            _install(family, [str(path) for path in files] or list(names), offline=bool(files))
    finally:
        new = {key: link for key, link in _find_enabled(root).items() if key not in enabled}
        for (_, service), link in new.items():
            if link.name == service:
                link.unlink()
            else:
                # As `update-rc.d disable` does. With no link at all, the package's next upgrade would enable it.
                link.rename(link.with_name(f"K{link.name[1:]}"))
    kept_off = {service for _, service in new}
    return sorted(service for service in kept_off if f"{service}.service" not in kept_off)


@contextlib.contextmanager
def _deny_starts(family: str, root: Path) -> Iterator[None]:
    """Stop Debian packages from starting their servers on a host without systemd. Keep the host's own policy."""
    policy = root / "usr/sbin/policy-rc.d"
    is_ours = content(policy) == _POLICY
    if family != "debian" or services.has_systemd(root) or (os.path.lexists(policy) and not is_ours):
        yield
        return
    policy.parent.mkdir(parents=True, exist_ok=True)
    replace(policy, _POLICY, 0o755)
    try:
        yield
    finally:
        policy.unlink()


def _install(family: str, wanted: list[str], offline: bool) -> None:
    if family == "debian":
        sources = ["-o", "Dir::Etc::SourceList=/dev/null", "-o", "Dir::Etc::SourceParts=/dev/null"] if offline else []
        command = [*_APT, *sources, "install", "--no-install-recommends", "--no-remove", *wanted]
        problem = _try_command(command)
        if problem and not offline:
            # Ignore a failed update: the source that is unreachable may be one that we do not need.
            _try_command([*_APT, "update"])
            problem = _try_command(command)
    elif family == "redhat":
        sources = ["--disablerepo=*"] if offline else []
        problem = _try_command(["dnf", "-y", "--setopt=install_weak_deps=False", *sources, "install", *wanted])
    else:
        # The user's own files need no signature, as with apt and dnf.
        # zypper makes a repository of them, which --disable-repositories would shut out too.
        before, after = (["--no-remote", "--no-refresh"], ["--allow-unsigned-rpm"]) if offline else ([], [])
        problem = _try_command(["zypper", "--non-interactive", *before, "install", "--no-recommends", *after, *wanted])
    if problem:
        advice = "Add what is missing to" if offline else "On a host with no internet, use"
        raise HostError(f"installing packages failed: {problem}. {advice} sidelab_package_files", code="install-failed")


def _try_command(command: list[str]) -> str | None:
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
    # zypper's statuses 100 to 103 only give information, such as that a reboot is needed.
    if done.returncode == 0 or (command[0] == "zypper" and 100 <= done.returncode <= 103):
        return None
    last_lines = done.stdout.decode(errors="replace").strip().splitlines()[-4:]
    return " ".join(" ".join(last_lines).split()).rstrip(".") or f"{command[0]} exited with status {done.returncode}"


def _find_enabled(root: Path) -> dict[tuple[Path, str], Path]:
    """Return the links that start services at boot, by folder and service. An install may renumber System V's."""
    found = {(link.parent, link.name): link for pattern in _NAMED_LINKS for link in root.glob(pattern)}
    # On the Red Hat family, /etc/rc2.d is a link to /etc/rc.d/rc2.d.
    found |= {(link.parent.resolve(), link.name[3:]): link for pattern in _RC_LINKS for link in root.glob(pattern)}
    return {key: link for key, link in found.items() if link.is_symlink()}
