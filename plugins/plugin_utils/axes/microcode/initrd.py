"""Build the early initrd. The kernel loads the first microcode file that it finds, so ours hides the distribution's."""

import stat
from pathlib import PurePosixPath

from .patch import Patch

_HEADER_BYTES = 110
# Older kernels do not copy Intel's microcode before they load it, so it must be aligned in the archive.
_ALIGNMENT = 16


def pack_patch(patch: Patch) -> bytes:
    return archive(f"kernel/x86/microcode/{patch.vendor}.bin", patch.content)


def archive(name: str, content: bytes) -> bytes:
    """Build an uncompressed `newc` cpio archive with one file."""
    folders = [(str(folder), stat.S_IFDIR | 0o755, b"") for folder in reversed(PurePosixPath(name).parents[:-1])]
    packed = b""
    for inode, (path, mode, data) in enumerate(
        [*folders, (name, stat.S_IFREG | 0o644, content), ("TRAILER!!!", 0, b"")]
    ):
        encoded = path.encode() + b"\0"
        if data:
            encoded += bytes(-(len(packed) + _HEADER_BYTES + len(encoded)) % _ALIGNMENT)
        fields = (inode + 1, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(encoded), 0)
        packed = _pad(packed + b"070701" + b"".join(b"%08x" % each for each in fields) + encoded, 4)
        packed = _pad(packed + data, 4)
    return _pad(packed, 512)


def _pad(data: bytes, block: int) -> bytes:
    return data + bytes(-len(data) % block)
