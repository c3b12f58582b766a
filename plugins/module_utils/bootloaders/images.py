"""Read facts from kernel images and initrds."""

from __future__ import annotations

import re
import struct
from pathlib import Path
from typing import NamedTuple

from ..errors import HostError
from ..files import read

MAX_EARLY_INITRD_BYTES = 64 << 20
_HEADER_BYTES = 0x10400


class _Section(NamedTuple):
    name: str
    size: int
    offset: int


def read_release(image: Path) -> str:
    """Return what `uname -r` would print. Take it from x86's boot header, or else from the file's name."""
    if named := read_section(image, ".uname").strip():
        return named
    inner = _find_section(image, ".linux")
    header = _read_header(image, inner.offset if inner else 0)
    if header[0x202:0x206] == b"HdrS":
        start = 0x200 + int.from_bytes(header[0x20E:0x210], "little")
        if found := re.match(rb"\d[!-~]*", header[start:]):
            return found[0].decode()
    # kernel-install keeps each kernel as RELEASE/linux.
    return image.parent.name if image.name == "linux" else image.resolve().name.partition("-")[2]


def is_installed(image: Path, root: Path) -> bool:
    """Return whether a kernel has its modules, without which it has no network. A rescue image never counts."""
    name = read_release(image)
    has_modules = any((root / folder / name).is_dir() for folder in ("lib/modules", "usr/lib/modules"))
    return bool(name) and has_modules and "0-rescue" not in str(image)


def list_installed(root: Path) -> set[str]:
    """Return the releases of the kernels in /boot, whether or not a boot loader knows them."""
    return {read_release(image) for image in root.glob("boot/vmlinu[xz]-*") if is_installed(image, root)}


def list_efi_sections(image: Path) -> list[str]:
    """List the sections of an EFI program. Return [] for any other file, or one that is cut short."""
    return [section.name for section in _read_sections(image)]


def read_section(image: Path, name: str) -> str:
    """Return a short section of an EFI program as text, or "" if it has none."""
    section = _find_section(image, name)
    content = _read_header(image, section.offset)[: section.size] if section else b""
    return content.partition(b"\0")[0].decode(errors="surrogateescape")


def is_signed(image: Path) -> bool:
    """Return whether a 64-bit EFI program has a signature. Only the firmware can tell if it trusts the signer."""
    header = _read_header(image)
    size_at = int.from_bytes(header[0x3C:0x40], "little") + 24 + 148
    return any(header[size_at : size_at + 4])


def early_initrd(path: Path) -> bytes:
    """Read an early initrd, and check that the kernel can use it."""
    if not path.is_file():
        raise HostError(f"the early initrd {path} is not a file on the host", code="not-a-file")
    if path.stat().st_size > MAX_EARLY_INITRD_BYTES:
        raise HostError(f"the early initrd {path} is larger than {MAX_EARLY_INITRD_BYTES >> 20} MiB", code="too-large")
    content = path.read_bytes()
    if not content.startswith((b"070701", b"070702")):
        raise HostError(
            f"the early initrd {path} is not an uncompressed cpio archive. Make it with: cpio -o -H newc",
            code="not-a-cpio",
        )
    # The kernel looks for the next archive at a multiple of four, and not every loader pads.
    return content + bytes(-len(content) % 4)


def has_built_in_microcode(kernel: str, root: Path) -> bool:
    configs = (read(root / path) or "" for path in (f"boot/config-{kernel}", f"lib/modules/{kernel}/config"))
    return any(re.search(r"^CONFIG_EXTRA_FIRMWARE=.*(intel|amd)-ucode/", text, re.MULTILINE) for text in configs)


def _find_section(image: Path, name: str) -> _Section | None:
    """A unified image may have several profiles. The first is the default, and overrides the sections before it."""
    found, profiles = None, 0
    for section in _read_sections(image):
        profiles += section.name == ".profile"
        if section.name == name and profiles < 2:
            found = section
    return found


def _read_sections(image: Path) -> list[_Section]:
    header = _read_header(image)
    try:
        start = struct.unpack_from("<I", header, 0x3C)[0]
        magic, count, optional_size = struct.unpack_from("<4s2xH12xH", header, start)
        if header[:2] != b"MZ" or magic != b"PE\0\0":
            return []
        table = start + 24 + optional_size
        rows = [struct.unpack_from("<8s8xII", header, table + 40 * number) for number in range(count)]
    except struct.error:
        return []
    sections = [_Section(name.rstrip(b"\0").decode(errors="replace"), size, offset) for name, size, offset in rows]
    return sections if all(each.offset + each.size <= image.stat().st_size for each in sections) else []


def _read_header(image: Path, offset: int = 0) -> bytes:
    if not image.is_file():
        return b""
    with image.open("rb") as file:
        file.seek(offset)
        return file.read(_HEADER_BYTES)
