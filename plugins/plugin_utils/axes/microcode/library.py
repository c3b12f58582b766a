"""Read microcode patches from a file, or from a folder of files for a mixed fleet."""

import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...common.errors import InputError, located
from ...common.text import read_bytes
from . import amd, intel
from .patch import Patch

MAX_FILE_MIB = 64
MAX_FOLDER_MIB = 512
MAX_FILES = 5000
_UNPACKERS: dict[bytes, Callable[[io.BytesIO], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_ZSTD = b"\x28\xb5\x2f\xfd"


def resolve_path(source: str, project: Path) -> Path:
    return project / Path(source).expanduser()


def read(path: Path) -> list[Patch]:
    """Return all patches. In a folder, skip files of other kinds, but raise for damaged microcode."""
    patches = _read(path)
    if not patches:
        raise InputError(
            f"{path} holds no Intel or AMD microcode. Give files such as intel-ucode/06-8e-09 or "
            "amd-ucode/microcode_amd_fam19h.bin, and unpack any package, archive or initrd first",
            code="no-microcode",
        )
    return patches


def find_by_revision(path: Path, revision: int) -> list[Patch]:
    """Return the patches with this revision. Every trial calls this, so skip files that lack its bytes."""
    encoded = (revision % 2**32).to_bytes(4, "little")
    return [patch for patch in _read(path, encoded) if patch.revision == revision]


def _read(path: Path, containing: bytes = b"") -> list[Patch]:
    patches: list[Patch] = []
    for file in _list_files(path) if path.is_dir() else [path]:
        with located(str(file)):
            data = _decompress(read_bytes(file, MAX_FILE_MIB))
            data = intel.convert_text(data) or data
            for vendor in (intel, amd):
                if vendor.recognises(data) and containing in data:
                    patches += _parse_cached(vendor.read, data)
    return patches


def _list_files(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += filter(Path.is_file, (Path(parent, name) for name in names if not name.startswith(".")))
        if len(found) > MAX_FILES:
            break
    if len(found) > MAX_FILES or sum(file.stat().st_size for file in found) > MAX_FOLDER_MIB << 20:
        raise InputError(
            f"{folder} has more than {MAX_FILES:,} files or {MAX_FOLDER_MIB} MiB. Name the microcode's own folder",
            code="too-large",
        )
    return sorted(found)


def _decompress(data: bytes) -> bytes:
    """Undo gzip or xz. Some distributions keep /lib/firmware compressed."""
    if data.startswith(_ZSTD):
        raise InputError("it is compressed with zstd. Unpack it with unzstd", code="unsupported-compression")
    for magic, unpacker in _UNPACKERS.items():
        if data.startswith(magic):
            try:
                with unpacker(io.BytesIO(data)) as file:
                    data = file.read((MAX_FILE_MIB << 20) + 1)
            except (OSError, EOFError, lzma.LZMAError, zlib.error):
                raise InputError(
                    "it is compressed, and cut short or damaged. Download it again", code="damaged-file"
                ) from None
    if len(data) > MAX_FILE_MIB << 20:
        raise InputError(
            f"it unpacks to more than the limit of {MAX_FILE_MIB} MiB. Is it the right file?", code="too-large"
        )
    return data


@cache
def _parse_cached(parse: Callable[[bytes], Iterator[Patch]], data: bytes) -> tuple[Patch, ...]:
    """Parse each content once: a cross product names the same folder in many configs."""
    return tuple(parse(data))
