"""Microcode files in the vendors' formats, with nothing in them that a CPU would take."""

import struct

KABY_LAKE, IVY_BRIDGE, MILAN = 0x806E9, 0x306A9, 0xA00F11


def words(*values):
    return struct.pack(f"<{len(values)}I", *(value % 2**32 for value in values))


def total(data):
    return sum(struct.unpack(f"<{len(data) // 4}I", data))


def intel(signature, revision, platforms=0xFF, also=(), kib=2, sized=True):
    """`also` has further signatures and platforms. Records of the 1990s have no sizes."""
    table_bytes = 20 + 12 * len(also) if also else 0
    data = bytes((revision + n) % 251 for n in range(kib * 1024 - 48 - table_bytes))
    sizes = (len(data), kib * 1024) if sized else (0, 0)

    def header(checksum):
        return words(1, revision, 0x11122019, signature, checksum, 1, platforms, *sizes, 0, 0, 0)

    checksum = -total(header(0) + data)
    entries = b"".join(words(each, mask, signature + platforms + checksum - each - mask) for each, mask in also)
    table = words(len(also), -len(also) - total(entries), 0, 0, 0) + entries if also else b""
    return header(checksum) + data + table


def amd(*patches, size=100):
    """Each patch is a signature, an id and a revision."""
    table = b"".join(words(signature, 0, 0, number) for signature, number in dict.fromkeys(p[:2] for p in patches))
    bodies = [words(0x11122019, revision, 0, 0, 0, 0, number).ljust(size, b"\7") for _, number, revision in patches]
    return b"DMA\0" + words(0, len(table) + 16) + table + bytes(16) + b"".join(words(1, size) + each for each in bodies)
