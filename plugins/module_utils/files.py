"""Read files that may be absent, and write files atomically."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

ROOT = Path("/")
CPU = "sys/devices/system/cpu"


def read(path: Path) -> str | None:
    """Return a file's text without outer white space, or None where it cannot be read."""
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return None


def fields(path: Path, separator: str) -> dict[str, str]:
    """Read lines such as `name: value` or `NAME="value"`; the first of each name counts."""
    pairs = (line.partition(separator) for line in reversed((read(path) or "").splitlines()))
    return {name.strip(): value.strip().strip('"') for name, _, value in pairs}


def replace(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Write a file so that a crash or a full disk leaves the old content or the new."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode & 0o7777)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextlib.contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Hold an exclusive lock on a folder, after waiting for it. This needs no write permission."""
    opened = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(opened, fcntl.LOCK_EX)
        yield
    finally:
        os.close(opened)


def content(path: Path) -> bytes:
    """Return a file's bytes, or b"" if it is absent."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
