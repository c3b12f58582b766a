"""A key that only this host knows, for the digests of hidden values.

It is made of files that the host already has, so nothing is written, and root and the login user get the same key
in every boot. No run folder holds any part of it.
"""

from __future__ import annotations

import re
from pathlib import Path

from ..files import ROOT, read

SSH_KEYS = ("ssh_host_ed25519_key.pub", "ssh_host_ecdsa_key.pub", "ssh_host_rsa_key.pub")


def derive_key(root: Path = ROOT) -> bytes | None:
    """Return None if the host has nothing that a reader of the run folder could not work out."""
    ssh_keys = (_read_public(root / "etc/ssh" / name).split() for name in SSH_KEYS)
    # Without its comment, which names the host and may be edited.
    ssh_key = next((words[1] for words in ssh_keys if len(words) > 1), "")
    machine_id = _read_public(root / "etc/machine-id")
    # An id that is mounted over the file lasts for one boot.
    if not re.fullmatch("[0-9a-f]{32}", machine_id) or " /etc/machine-id " in (
        read(root / "proc/self/mountinfo") or ""
    ):
        machine_id = ""
    # In a virtual machine, systemd may have copied the id from the SMBIOS UUID, which the survey records.
    if not ssh_key and (not machine_id or re.search(r"\bhypervisor\b", read(root / "proc/cpuinfo") or "")):
        return None
    return f"sidelab {machine_id} {ssh_key}".encode()


def _read_public(path: Path) -> str:
    """Read a file only if every user can, so that root and the login user get the same key."""
    try:
        is_public = path.stat().st_mode & 0o004 and path.parent.stat().st_mode & 0o001
    except OSError:
        return ""
    return (read(path) or "") if is_public else ""
