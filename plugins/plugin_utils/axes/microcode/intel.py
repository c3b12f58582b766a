"""Parse Intel's microcode files. The kernel ignores a whole file that has one bad record, so we refuse it too."""

import re
import struct
from collections.abc import Iterator

from ...common.errors import InputError
from ...common.systems import INTEL
from .patch import Patch

_HEADER = struct.Struct("<Ii7I12x")
_TABLE_HEADER_BYTES, _ENTRY_BYTES = 20, 12
# A data size of 0 in the header means this size.
_OLD_DATA_BYTES = 2000
_COMMENT = re.compile(rb"/\*.*")
_WORD = re.compile(rb"0[xX][0-9a-fA-F]{1,8}")


def recognises(data: bytes) -> bool:
    """Check the header version and the loader version. Both have always been 1."""
    return data[:4] == b"\1\0\0\0" and data[20:24] in (b"\1\0\0\0", b"")


def convert_text(data: bytes) -> bytes | None:
    """Convert a `microcode.dat`, Intel's text format until 2018, to binary. Return None for any other file."""
    if not _COMMENT.sub(b"", data[:4096]).lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(b"0x00000001"):
        return None
    words = [int(word, 16) for word in _WORD.findall(_COMMENT.sub(b"", data))]
    return struct.pack(f"<{len(words)}I", *words)


def read(data: bytes) -> Iterator[Patch]:
    start = 0
    while start < len(data):
        try:
            patch = _parse_record(data, start)
        except InputError as error:
            raise InputError(f"its record at byte {start:,} {error}. Download it again", code=error.code) from None
        yield patch
        start += len(patch.content)


def _parse_record(data: bytes, start: int) -> Patch:
    if len(data) - start < _HEADER.size:
        raise InputError("is cut short", code="cut-short")
    version, revision, _, signature, checksum, loader, mask, data_size, total = _HEADER.unpack_from(data, start)
    end_of_data = _HEADER.size + (data_size or _OLD_DATA_BYTES)
    total = total if data_size else end_of_data
    if (version, loader) != (1, 1) or total < end_of_data or total % 4 or data_size % 4:
        raise InputError("is not Intel microcode", code="damaged-file")
    record = data[start : start + total]
    if len(record) < total:
        raise InputError("is cut short", code="cut-short")
    if _sum_words(record[:end_of_data]):
        raise InputError("has a wrong checksum", code="wrong-checksum")
    more = _parse_extended_table(record[end_of_data:], signature + mask + checksum) if total > end_of_data else []
    return Patch(INTEL, revision, ((signature, mask), *more), record)


def _parse_extended_table(table: bytes, header_sum: int) -> list[tuple[int, int]]:
    """Return the signature and platform mask of each further CPU that a record is for."""
    if len(table) != _TABLE_HEADER_BYTES + _ENTRY_BYTES * int.from_bytes(table[:4], "little"):
        raise InputError("has a table of further CPUs of the wrong size", code="damaged-file")
    entries = list(struct.iter_unpack("<3I", table[_TABLE_HEADER_BYTES:]))
    if _sum_words(table) or any((sum(entry) - header_sum) % 2**32 for entry in entries):
        raise InputError("has a wrong checksum in its table of further CPUs", code="wrong-checksum")
    return [(signature, mask) for signature, mask, _ in entries]


def _sum_words(data: bytes) -> int:
    return int(sum(struct.unpack(f"<{len(data) // 4}I", data))) % 2**32
