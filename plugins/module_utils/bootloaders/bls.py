"""Entry files of the Boot Loader Specification, which GRUB's blscfg and systemd-boot both read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .. import cmdline


class EntryFile(NamedTuple):
    path: Path
    lines: list[tuple[str, str]]

    def all(self, key: str) -> list[str]:
        return [value for name, value in self.lines if name == key]

    def first(self, key: str) -> str:
        return next(iter(self.all(key)), "")

    def last(self, key: str) -> str:
        return next(reversed(self.all(key)), "")

    def split_options(self) -> list[str]:
        return cmdline.split(" ".join(self.all("options")))


def parse(path: Path) -> EntryFile:
    lines = path.read_text(encoding="utf-8", errors="surrogateescape").split("\n") if path.is_file() else []
    pairs = (re.fullmatch(r"([^#\s]\S*)\s+(.*)", line.strip()) for line in lines)
    return EntryFile(path, [(pair[1], pair[2]) for pair in pairs if pair])


def read_entry_files(folder: Path) -> Iterable[EntryFile]:
    return (parse(path) for path in sorted(folder.glob("*.conf")) if not path.name.startswith("."))


def make_sort_key(text: str) -> list[tuple[int, int, str]]:
    """Make a key that sorts versions as the UAPI specification does: ~, the end, -, ^, a dot, letters, numbers."""
    marks = {"~": 0, "-": 2, "^": 3, ".": 4}
    parts = re.findall(r"[0-9]+|[A-Za-z]+|[~^.-]", text)
    return [*((6, int(part), "") if part.isdigit() else (marks.get(part, 5), 0, part) for part in parts), (1, 0, "")]
