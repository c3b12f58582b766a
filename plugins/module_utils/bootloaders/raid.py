"""Linux software RAID under a host's boot files."""

from __future__ import annotations

import io
import mmap
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import HostError
from ..files import read
from ..observe import storage
from .disks import Disks, Partition, list_layers

MEMBER = "linux_raid_member"
# Metadata 1.2 puts md's superblock this far into a member. md never reads, writes or mirrors what comes before.
HEAD_BYTES = 4096


def has_spare_head(partition: Partition, root: Path) -> bool:
    """Return whether a partition starts with a block that md leaves alone. It must be in an array of this host."""
    in_use = any((root / "sys/class/block" / partition.name).glob("holders/md*"))
    return partition.filesystem == MEMBER and partition.version == "1.2" and in_use


def read_head(device: Path) -> bytes:
    with _open_head(device, os.O_RDONLY) as (opened, buffer):
        return buffer[: os.readv(opened, [buffer])]


def write_head(device: Path, content: bytes) -> None:
    with _open_head(device, os.O_WRONLY) as (opened, buffer):
        buffer.write(content)
        os.write(opened, buffer)
        os.fsync(opened)


def find_hazards(paths: Iterable[Path], disks: Disks) -> Iterator[str]:
    """Yield a hazard for each degraded array under these boot files.

    GRUB and the firmware take any member that they find, even one that md has dropped or is still rebuilding.
    """
    devices = [storage.find_device(mount, disks.root) for mount in map(disks.find_mount, paths) if mount]
    layers = {layer for device in devices for layer in list_layers(device)}
    for array in sorted({layer.name for layer in layers if read(layer / "md/degraded") not in (None, "0")}):
        yield (
            f"the RAID array {array} holds boot files and is degraded, so a reboot could read an outdated disk. "
            "Repair the array, and wait until /proc/mdstat shows that it is rebuilt"
        )


@contextmanager
def _open_head(device: Path, mode: int) -> Iterator[tuple[int, mmap.mmap]]:
    """Give an open device, and an aligned buffer of zeros as long as the head."""
    # Through the cache, a kernel with larger pages would write back its old copy of the superblock too.
    uncached = os.O_DIRECT if device.is_block_device() else 0
    try:
        with io.FileIO(os.open(device, mode | uncached)) as file, mmap.mmap(-1, HEAD_BYTES) as buffer:
            yield file.fileno(), buffer
    except OSError as error:
        raise HostError(f"{device} cannot be used: {error.strerror}. Check its disk", code="disk-error") from None
