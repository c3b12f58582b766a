"""Unpack the files that the controller sends, and compute their checksums."""

from __future__ import annotations

import hashlib
import tarfile
from pathlib import Path

# The hash algorithm, by the number of digits in a checksum.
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
