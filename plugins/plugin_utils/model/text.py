"""Reading text files however they were saved, and showing text that came from elsewhere."""

import codecs
import re
import unicodedata
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_PACKED = {
    b"PK\x03\x04": "a workbook or zip file",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "compressed",
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def read_bytes(path: Path, limit_mib: int) -> bytes:
    limit = limit_mib * 2**20
    try:
        with path.open("rb") as file:
            # A pipe has no size until it is read.
            data = b"" if path.stat().st_size > limit else file.read(limit + 1)
        if path.stat().st_size > limit or len(data) > limit:
            raise InputError(f"it is larger than the limit of {limit_mib} MiB. Is it the right file?")
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    return data


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16 and UTF-32, or else Windows-1252, to plain text: no colours, and bare newlines."""
    for magic, kind in _PACKED.items():
        if data.startswith(magic):
            raise InputError(f"it is {kind}, not text. Save it as plain text or CSV")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and data[:400].count(0) > len(data[:400]) // 4:
        encoding = "utf-16-le" if data[1:400:2].count(0) > data[:400:2].count(0) else "utf-16-be"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode(encoding or "cp1252", errors="replace")
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if "\0" in text:
        raise InputError("it is not a text file")
    text = unicodedata.normalize("NFC", _COLOUR.sub("", text) if "\x1b" in text else text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path, limit_mib: int) -> str:
    return decode(read_bytes(path, limit_mib))


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(read_text(path, 1), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise InputError(f"it is not valid YAML: {' '.join(str(error).split())}") from None


def one_line(text: object) -> str:
    """Text that cannot move a terminal's cursor or break a table's row."""
    return _CONTROLS.sub(" ", str(text))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some(names: list[str], most: int = 5) -> str:
    """List names in a sentence, with a count in place of a long tail."""
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
