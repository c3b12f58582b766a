"""Parse AMD's microcode containers. Each has a table from CPU signatures to ids, and patches that name an id."""

import struct
from collections import defaultdict
from collections.abc import Iterator

from ...common.errors import InputError
from ...common.systems import AMD
from .patch import Patch

_MAGIC = b"DMA\0"
_TABLE, _PATCH = 0, 1
_SECTION = struct.Struct("<II")
_ENTRY = struct.Struct("<I8xH2x")
_PATCH_HEADER = struct.Struct("<4xI8xIIH38x")
_ZEN = 8  # from this extended family on, a revision contains its CPU's signature
# For each Zen model, the last revision that is signed the old way, from Linux's arch/x86/kernel/cpu/microcode/amd.c.
# A CPU accepts only patches that are signed in the same way as the revision that its BIOS loads.
_LAST_OF_OLD_SIGNING = {
    revision >> 8: revision
    for revision in (
        *(0x8001277, 0x800820F, 0x830107C, 0x860010E, 0x8608108, 0x8701034, 0x8A0000A),
        *(0xA00107A, 0xA0011DA, 0xA001243, 0xA00820E, 0xA101153, 0xA10124E, 0xA108109, 0xA20102F, 0xA201212),
        *(0xA404109, 0xA500013, 0xA60120A, 0xA704109, 0xA705208, 0xA708009, 0xA70C009, 0xAA00116, 0xAA00218),
        *(0xB002146, 0xB008111, 0xB101046, 0xB204031, 0xB404031, 0xB404101, 0xB600031, 0xB608031, 0xB700031),
    )
}


def recognises(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def is_signed_the_old_way(revision: int) -> bool:
    return revision <= _LAST_OF_OLD_SIGNING.get(revision >> 8, -1)


def read(data: bytes) -> Iterator[Patch]:
    start = 0
    signatures: dict[int, list[int]] = {}
    while start < len(data):
        opens_container = data.startswith(_MAGIC, start)
        if opens_container:
            start += len(_MAGIC)
        body = _read_section(data, start, _TABLE if opens_container else _PATCH)
        if opens_container:
            signatures = _parse_table(body, start)
        else:
            yield _parse_patch(body, signatures, start)
        start += _SECTION.size + len(body)


def _read_section(data: bytes, start: int, wanted: int) -> bytes:
    kind, size = _SECTION.unpack(data[start : start + _SECTION.size].ljust(_SECTION.size, b"\0"))
    if start + _SECTION.size + size > len(data) or kind != wanted:
        raise _make_damage_error(start)
    return data[start + _SECTION.size : start + _SECTION.size + size]


def _parse_table(table: bytes, start: int) -> dict[int, list[int]]:
    if not table or len(table) % _ENTRY.size:
        raise _make_damage_error(start)
    by_id = defaultdict(list)
    for signature, identifier in _ENTRY.iter_unpack(table):
        if signature:
            by_id[identifier].append(signature)
    return dict(by_id)


def _parse_patch(body: bytes, by_id: dict[int, list[int]], start: int) -> Patch:
    if len(body) < _PATCH_HEADER.size:
        raise _make_damage_error(start)
    revision, north_bridge, south_bridge, identifier = _PATCH_HEADER.unpack_from(body)
    derived = [_derive_signature(revision)] if revision >> 24 >= _ZEN else []
    # The kernel loads no patch that is tied to a chipset.
    signatures = [] if north_bridge or south_bridge else list(dict.fromkeys([*by_id.get(identifier, []), *derived]))
    table = b"".join(_ENTRY.pack(signature, identifier) for signature in signatures) + bytes(_ENTRY.size)
    alone = _MAGIC + _SECTION.pack(_TABLE, len(table)) + table + _SECTION.pack(_PATCH, len(body)) + body
    return Patch(AMD, revision, tuple((signature, 0) for signature in signatures), alone)


def _derive_signature(revision: int) -> int:
    return (revision >> 20) << 16 | 0xF00 | (revision >> 8) & 0xFF


def _make_damage_error(start: int) -> InputError:
    return InputError(f"its section at byte {start:,} is cut short or damaged. Download it again", code="damaged-file")
