"""Find the mount and the devices that hold a path."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..files import ROOT, read

_DEVICE_MAPPER_KINDS = {"LVM": "LVM", "CRYPT": "an encrypted volume", "mpath": "multipath"}


class Mount(NamedTuple):
    point: str
    filesystem: str
    source: str
    device_number: str
    read_only: bool
    # False where only a folder or subvolume of the file system is mounted.
    whole: bool
    upper_folder: str | None = None


def list_mounts(root: Path) -> list[Mount]:
    found = []
    for line in (read(root / "proc/self/mountinfo") or "").splitlines():
        fields = line.split()
        point = re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), fields[4])
        rest = fields[fields.index("-") + 1 :]
        upper = re.search(r"\bupperdir=([^,]+)", rest[-1])
        read_only = "ro" in fields[5].split(",")
        found.append(Mount(point, rest[0], rest[1], fields[2], read_only, fields[3] == "/", upper and upper[1]))
    return found


def find_mount(path: str, root: Path) -> Mount | None:
    """Find the mount that holds an absolute path: the longest match, and the latest of those."""
    holding = [mount for mount in reversed(list_mounts(root)) if Path(path).is_relative_to(mount.point)]
    return max(holding, key=lambda mount: len(mount.point), default=None)


def find_missing_mount(path: str, root: Path) -> str | None:
    """Return the mount point that should hold an absolute path, if /etc/fstab lists it and it is not mounted."""
    rows = [line.split() for line in (read(root / "etc/fstab") or "").splitlines() if not line.lstrip().startswith("#")]
    listed = {str(Path(row[1])) for row in rows if row[1:]} - {"/", *(mount.point for mount in list_mounts(root))}
    holding = (point for point in sorted(listed) if Path(path).is_relative_to(point))
    # The kernel lists a link's target as the mount point.
    return next((point for point in holding if not (root / point.lstrip("/")).is_symlink()), None)


def find_device(mount: Mount, root: Path) -> Path:
    """Return the folder in /sys of a mount's block device."""
    numbered = root / "sys/dev/block" / mount.device_number
    # btrfs has a device number of its own.
    named = root / "sys/class/block" / (root / mount.source.lstrip("/")).resolve().name
    return (numbered if numbered.exists() else named).resolve()


def describe_layer_under(mount: Mount, root: Path) -> str | None:
    """Name the layer between a file system and its disk, such as LVM. Return None for a plain disk."""
    device = find_device(mount, root)
    # A partition's folder lies inside its disk's.
    for folder in (device, device.parent):
        if (folder / "md").is_dir():
            return "software RAID"
        if (folder / "dm").is_dir():
            kind = (read(folder / "dm/uuid") or "").partition("-")[0]
            return _DEVICE_MAPPER_KINDS.get(kind, "device-mapper")
    return None


def read_only_mount_at(place: str, root: Path = ROOT) -> str | None:
    mount = find_mount(f"/{place}", root)
    return mount.point if mount and mount.read_only and mount.point == f"/{place}" else None


def outlasts_a_boot(path: str, root: Path = ROOT) -> bool:
    real = os.path.realpath(os.path.expanduser(path))
    mount = find_mount(real, root)
    # A read-only system keeps its changes in an overlay's upper folder, which is often in memory.
    if mount and mount.upper_folder:
        mount = find_mount(mount.upper_folder, root)
    if mount and mount.filesystem in ("tmpfs", "ramfs"):
        return False
    # Debian and Ubuntu empty /tmp at boot even where it is on a disk.
    return not any(Path(real).is_relative_to(folder) for folder in ("/tmp", *_list_emptied_folders(root)))


def _list_emptied_folders(root: Path) -> list[str]:
    """List the folders that systemd-tmpfiles empties at boot. A file in /etc replaces the package's own."""
    by_name = {path.name: path for folder in ("usr/lib", "etc") for path in (root / folder).glob("tmpfiles.d/*.conf")}
    text = "\n".join(read(path) or "" for path in by_name.values())
    return re.findall(r"^[DR]\S*\s+(/[^\s*]*?)(?:/\*)?(?:\s|$)", text, re.MULTILINE)
