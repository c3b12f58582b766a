"""Write an uncompressed cpio that holds an empty ACPI table, named SIDELAB. Usage: make_initrd.py FILE.

The kernel finds such a table by the same scan as microcode, which ends at the first compressed initrd.
"""

import struct
import sys
from pathlib import Path


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def record(name: bytes, data: bytes) -> bytes:
    fields = (1, 0o100644, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0)
    return padded(b"070701" + b"".join(b"%08x" % field for field in fields) + name + b"\0") + padded(data)


table = bytearray(struct.pack("<4sIBB6s8sI4sI", b"SSDT", 36, 2, 0, b"LAB", b"SIDELAB", 1, b"LAB", 1))
table[9] = -sum(table) % 256
Path(sys.argv[1]).write_bytes(record(b"kernel/firmware/acpi/lab.aml", bytes(table)) + record(b"TRAILER!!!", b""))
