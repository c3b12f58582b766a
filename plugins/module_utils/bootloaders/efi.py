"""Read and write the firmware's variables through efivarfs."""

from __future__ import annotations

import fcntl
import os
import re
import struct
from contextlib import suppress
from pathlib import Path

FOLDER = "sys/firmware/efi/efivars"
FIRMWARE = "8be4df61-93ca-11d2-aa0d-00e098032b8c"
# The Boot Loader Interface, which systemd-boot defines.
LOADER = "4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
# Non-volatile, and visible both before and after the kernel starts.
_ATTRIBUTES = struct.pack("<I", 7)
_FS_IOC_SETFLAGS = 0x40006602 | struct.calcsize("l") << 16


def is_uefi_boot(root: Path) -> bool:
    return (root / FOLDER).parent.is_dir()


def variable(root: Path, name: str, vendor: str = LOADER) -> Path:
    return root / FOLDER / f"{name}-{vendor}"


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()[len(_ATTRIBUTES) :]
    except OSError:
        return b""


def read_text(path: Path) -> str:
    return read_bytes(path).decode("utf-16-le", errors="replace").rstrip("\0")


def is_secure_boot(root: Path) -> bool:
    return read_bytes(variable(root, "SecureBoot", FIRMWARE)) == b"\1"


def find_started_folder(root: Path) -> str | None:
    """Return the folder under EFI/ from which the firmware started the loader, in lower case."""
    number = int.from_bytes(read_bytes(variable(root, "BootCurrent", FIRMWARE)), "little")
    option = read_bytes(variable(root, f"Boot{number:04X}", FIRMWARE)).replace(b"\0", b"")
    found = re.search(rb"\\EFI\\([\w. -]+)\\", option, re.IGNORECASE)
    return found[1].decode().lower() if found else None


def write_text(path: Path, value: str) -> None:
    delete(path)
    # efivarfs takes a variable only in a single write.
    with path.open("wb", buffering=0) as file:
        file.write(_ATTRIBUTES + f"{value}\0".encode("utf-16-le"))


def delete(path: Path) -> None:
    if path.exists():
        # The kernel marks a variable that it does not know as immutable.
        with path.open("rb") as file, suppress(OSError):
            fcntl.ioctl(file, _FS_IOC_SETFLAGS, struct.pack("l", 0))
        os.unlink(path)
