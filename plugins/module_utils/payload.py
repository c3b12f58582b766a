"""Files that the controller sends: unpacking them, and telling that they are the right ones."""

from __future__ import annotations

import hashlib
import tarfile
from pathlib import Path

# A checksum's length names its kind.
HASHES = {40: "sha1", 64: "sha256", 128: "sha512"}


def checksum(path: Path, digits: int = 64) -> str:
    digest = hashlib.new(HASHES[digits])
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def unpack(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(folder)
