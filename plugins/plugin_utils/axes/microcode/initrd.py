"""The early initrd. The kernel takes the first file of the name that it finds, so ours hides the distribution's."""

import stat
from pathlib import PurePosixPath

from .patch import Patch

_HEADER_BYTES = 110
# Older kernels hand Intel's microcode to the CPU where it lies.
_ALIGNMENT = 16


def pack_patch(patch: Patch) -> bytes:
    return archive(f"kernel/x86/microcode/{patch.vendor}.bin", patch.content)


def archive(name: str, content: bytes) -> bytes:
    """An uncompressed `newc` cpio with one file."""
    folders = [(str(folder), stat.S_IFDIR | 0o755, b"") for folder in reversed(PurePosixPath(name).parents[:-1])]
    packed = b""
    for inode, (path, mode, data) in enumerate(
        [*folders, (name, stat.S_IFREG | 0o644, content), ("TRAILER!!!", 0, b"")]
    ):
        spelt = path.encode() + b"\0"
        if data:
            spelt += bytes(-(len(packed) + _HEADER_BYTES + len(spelt)) % _ALIGNMENT)
        fields = (inode + 1, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(spelt), 0)
        packed = _pad(packed + b"070701" + b"".join(b"%08x" % each for each in fields) + spelt, 4)
        packed = _pad(packed + data, 4)
    return _pad(packed, 512)


def _pad(data: bytes, block: int) -> bytes:
    return data + bytes(-len(data) % block)
