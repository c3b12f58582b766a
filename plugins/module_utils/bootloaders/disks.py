"""Find the partitions that a loader reads. Mount them temporarily if the host keeps them unmounted."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import HostError
from ..observe import commands, storage

# Partition types in a GPT, and in an MBR.
ESP = ("c12a7328-f81f-11d2-ba4b-00a0c93ec93b", "0xef")
XBOOTLDR = ("bc13c2ff-59e6-4262-a352-b275fd6f7172", "0xea")
USUAL_PLACES = ("efi", "boot/efi", "boot")


class Partition(NamedTuple):
    # The kernel's name for it, such as sda2.
    name: str
    type: str
    filesystem: str
    uuid: str
    # For a RAID member: the version of its metadata, and its own UUID beside the array's.
    version: str = ""
    member_uuid: str = ""


class Disks(ExitStack):
    """Leaving the `with` block unmounts whatever was mounted in it."""

    def __init__(self, root: Path, writable: bool = False) -> None:
        super().__init__()
        self.root = root
        self._writable = writable
        self._mounted: dict[Path, str] = {}

    def __enter__(self) -> Disks:
        return self

    def find(self, tag: str, value: str) -> Partition | None:
        """Find the partition with this UUID or PARTUUID."""
        link = self.root / f"dev/disk/by-{tag.lower()}" / value
        if link.exists():
            return _probe(link.resolve().name)
        with suppress(HostError):
            found = commands.read_output("blkid", "-c", "/dev/null", "-l", "-o", "device", "-t", f"{tag}={value}")
            return _probe(Path(found.strip()).name)
        return None

    def list_partitions(self, device: Path, types: tuple[str, ...] | None = None) -> list[Partition]:
        """List the partitions, or those of these types, on the disks under a device in /sys.

        Other disks are skipped, because they may belong to a virtual machine.
        """
        disks = (layer for layer in list_layers(device) if not any(layer.glob("slaves/*")))
        names = sorted({part.parent.name for disk in disks for part in disk.glob("*/partition")})
        found = (partition for partition in map(_probe, names) if partition and partition.uuid)
        return [partition for partition in found if types is None or partition.type in types]

    def open(self, partition: Partition) -> Path:
        """Return a partition's mount point. Mount it if the host has not."""
        for place in USUAL_PLACES:
            # This access triggers an automount.
            with suppress(OSError):
                (self.root / place / "loader").exists()
        for mount in storage.list_mounts(self.root):
            if mount.whole and storage.find_device(mount, self.root).name == partition.name:
                return self.root / mount.point.lstrip("/")
        point = Path(tempfile.mkdtemp(prefix="sidelab-", dir=self.root / "run"))
        self.callback(point.rmdir)
        options = f"{'rw' if self._writable else 'ro'},noatime,nosuid,nodev,noexec"
        commands.read_output("mount", "-t", partition.filesystem, "-o", options, f"/dev/{partition.name}", str(point))
        self.callback(commands.read_output, "umount", str(point))
        self._mounted[point] = partition.uuid
        return point

    def to_journal_path(self, path: Path) -> tuple[Path, str | None]:
        """Return the path to record. If we made the mount, return a relative path and the file system's UUID."""
        for point, uuid in self._mounted.items():
            if path.is_relative_to(point):
                return path.relative_to(point), uuid
        return path, None

    def from_journal_path(self, path: str, volume: str | None) -> Path:
        if volume is None:
            self.require_mounted(Path(path))
            return Path(path)
        partition = self.find("UUID", volume)
        if partition is None:
            raise HostError(
                f"the file system {volume}, which holds {path}, is gone. Connect its disk again", code="disk-gone"
            )
        return self.open(partition) / path

    def require_mounted(self, path: Path) -> None:
        """An empty mount point would pass for a folder without boot files, or without ours."""
        inside = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        if point := storage.find_missing_mount(str("/" / inside), self.root):
            raise HostError(f"{point} is in /etc/fstab, but is not mounted. Mount it", code="not-mounted")

    def describe_path(self, path: Path) -> str:
        inside, volume = self.to_journal_path(path)
        return f"{inside} on the partition {volume}" if volume else str("/" / path.relative_to(self.root))

    def find_mount(self, path: Path) -> storage.Mount | None:
        return storage.find_mount(str("/" / path.resolve().relative_to(self.root.resolve())), self.root)

    def check_writable(self, path: Path) -> Iterator[str]:
        """Yield a hazard if the host itself has mounted this path read-only."""
        mount = self.find_mount(path)
        if mount and mount.read_only and self.to_journal_path(path)[1] is None:
            yield f"{mount.point} is mounted read-only. Mount it read-write"


def list_layers(device: Path) -> Iterator[Path]:
    """Yield the folders in /sys of a device and of all that lie under it. A partition counts as its whole disk."""
    device = device.resolve()
    # A partition's folder lies inside its disk's.
    whole = device.parent if (device / "partition").exists() else device
    yield whole
    for below in whole.glob("slaves/*"):
        yield from list_layers(below)


def _probe(name: str) -> Partition | None:
    try:
        lines = commands.read_output("blkid", "-p", "-o", "export", f"/dev/{name}").splitlines()
    except HostError:
        return None
    tags = {tag: value for tag, _, value in (line.partition("=") for line in lines)}
    return Partition(name, *(tags.get(tag, "") for tag in ("PART_ENTRY_TYPE", "TYPE", "UUID", "VERSION", "UUID_SUB")))
