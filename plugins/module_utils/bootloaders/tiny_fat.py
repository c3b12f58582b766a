"""A FAT12 file system of 4 KiB that holds one file, and that only GRUB accepts.

Before 2.14, GRUB saves variables only to a file, never to bare sectors. FAT is in every signed build of it.
"""

from __future__ import annotations

import struct

SECTOR_BYTES = 512
FILE_NAME = "sidelab.env"
# The boot sector, the allocation table and the root folder have one sector each.
FILE_START = 3 * SECTOR_BYTES
_SECTORS, _SECTORS_PER_CLUSTER, _FOLDER_ENTRIES = 8, 2, 16
# No real medium has this type. GRUB ignores that, while UEFI firmware, Linux and blkid reject the file system.
_MEDIA = 0x53
# GRUB 2.06 rejects a file without a date. This is 1 January 1980.
_DATE = 0x21


def make_image(uuid: str, content: bytes) -> bytes:
    """`uuid` is written as 1234-ABCD. `content` must fit one cluster, which is 1 KiB."""
    geometry = struct.pack("<HBHBHHBH", SECTOR_BYTES, _SECTORS_PER_CLUSTER, 1, 1, _FOLDER_ENTRIES, _SECTORS, _MEDIA, 1)
    identity = struct.pack("<BI11s8s", 0x29, int(uuid.replace("-", ""), 16), b"SIDELAB    ", b"FAT12   ")
    boot_sector = struct.pack("<3x8s27s24s", b"SIDELAB ", geometry, identity)
    # Two reserved entries of 12 bits, and then the file's only cluster.
    table = bytes([_MEDIA, 0xFF, 0xFF, 0xFF, 0x0F])
    folder = struct.pack("<11sB12xHHI", b"SIDELAB ENV", 0x20, _DATE, 2, len(content))
    sectors = b"".join(part.ljust(SECTOR_BYTES, b"\0") for part in (boot_sector, table, folder))
    return (sectors + content).ljust(_SECTORS * SECTOR_BYTES, b"\0")
