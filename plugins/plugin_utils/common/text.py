"""Reading text files however they were saved, and showing text that came from elsewhere."""

import hashlib
import re
import unicodedata
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from .errors import InputError

MAX_YAML_MIB = 1
MAX_YAML_DEPTH = 50
MAX_YAML_VALUES = 200_000
# The longest name of a file that Linux takes, in bytes.
MAX_NAME_BYTES = 255
# The rest is for the ending .json, and for the longer name of the draft that files.replace writes.
MAX_STEM_BYTES = 237
_PACKAGE = Path(__file__).parents[1]
# The list is short on purpose: with more code pages, chardet misreads short Western files.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp932", "cp949")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def read_bytes(path: Path, limit_mib: int) -> bytes:
    limit, pieces, total = limit_mib * 2**20, [], 0
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            # In pieces: a pipe has no size until it is read, and read(limit) would reserve the whole limit.
            while max(size, total) <= limit and (piece := file.read(max(size - total, 2**20))):
                pieces.append(piece)
                total += len(piece)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}", code="unreadable-file") from None
    if max(size, total) > limit:
        raise InputError(f"it is larger than the limit of {limit_mib} MiB. Is it the right file?", code="too-large")
    return b"".join(pieces)


def decode(data: bytes) -> str:
    """Decode to plain text: no colours, and bare newlines."""
    # Ansible forks for every task, and most tasks need not wait for this import.
    import chardet

    # Saved console output has control codes, for which chardet would call it binary.
    plain = data.replace(b"\x1b", b" ").replace(b"\x1a", b" ").replace(b"\b", b" ")
    found = chardet.detect(plain, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    text = data.decode(found["encoding"], errors="replace") if found["encoding"] else None
    if text is None or "\0" in (text := text.lstrip("\ufeff").rstrip("\x1a\0")):
        raise InputError(
            "it is not a text file: it is compressed, or has NUL bytes in it. Save it as plain text or CSV, in UTF-8",
            code="not-text-file",
        )
    text = unicodedata.normalize("NFC", _COLOUR.sub("", text) if "\x1b" in text else text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path, limit_mib: int) -> str:
    return decode(read_bytes(path, limit_mib))


def read_yaml(path: Path) -> Any:
    if path.is_relative_to(_PACKAGE):
        # Sidelab's own data is read in most tasks, and needs no checks.
        return yaml.load(read_bytes(path, MAX_YAML_MIB), _LOADER)
    text = read_text(path, MAX_YAML_MIB)
    try:
        _require_bounded(text)
        return yaml.load(text, _LOADER)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"it is not valid YAML: {' '.join(str(error).split())}", code="invalid-yaml") from None


def _require_bounded(text: str) -> None:
    """Refuse YAML that would be too large or too deep with its aliases expanded. This does not load it."""
    values = characters = deepest = 0
    # For each open list or mapping: its anchor, and the three counts as it began.
    opened: list[tuple[str | None, int, int, int]] = []
    # For each anchor: the values, characters and levels that it stands for.
    anchored: dict[str | None, tuple[int, int, int]] = {}
    for event in yaml.parse(text, _LOADER):
        line, size = event.start_mark.line + 1 if event.start_mark else 1, (0, 0, 0)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters, deepest))
            size, deepest = (1, 0, 0), 0
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before, deepest_before = opened.pop()
            anchored[anchor] = (values - values_before, characters - characters_before, deepest - len(opened))
            deepest = max(deepest, deepest_before)
        elif isinstance(event, yaml.ScalarEvent):
            size = anchored[event.anchor] = (1, len(event.value), 0)
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, *_ in opened):
                raise InputError(
                    f"line {line}: *{event.anchor} refers to itself. Write the value out", code="circular-alias"
                )
            size = anchored.get(event.anchor, size)
        values, characters, deepest = values + size[0], characters + size[1], max(deepest, len(opened) + size[2])
        if deepest > MAX_YAML_DEPTH:
            raise InputError(
                f"line {line}: it is nested more than {MAX_YAML_DEPTH} levels deep. Is it the right file?",
                code="too-deep",
            )
        if values > MAX_YAML_VALUES or characters > 16 * MAX_YAML_MIB * 2**20:
            raise InputError(
                f"line {line}: with its aliases written out, it has more than {MAX_YAML_VALUES:,} values "
                f"or {16 * MAX_YAML_MIB} MiB. Use fewer aliases",
                code="too-many-aliases",
            )


def one_line(text: object) -> str:
    """Replace the characters that could move a terminal's cursor or break a table's row."""
    return _CONTROLS.sub(" ", str(text))


def narrow(text: str) -> str:
    """Replace the full-width digits, letters and brackets of East Asian keyboards."""
    return text if text.isascii() else text.translate(_NARROW)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some(names: list[str], most: int = 5) -> str:
    """List names in a sentence, with a count in place of a long tail."""
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def folder_name(name: str, limit: int = MAX_NAME_BYTES) -> str:
    """Return a folder's name for a host or a workload, which may be named ".."."""
    return re.sub(r"^\.", "%2E", file_name(name, limit))


def file_name(host: str, limit: int = MAX_NAME_BYTES) -> str:
    """Return a file name for a host. An inventory name may have a slash, or be too long once it is escaped."""
    escaped = quote(host, safe="")
    return escaped if len(escaped) <= limit else f"{escaped[:100]}~{hashlib.sha256(host.encode()).hexdigest()[:16]}"
