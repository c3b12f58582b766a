"""Find secrets in the forms in which programs write them: escaped for JSON, a URL, XML, CSV or a shell, or encoded."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Mapping
from functools import cache
from html.entities import codepoint2name
from itertools import groupby

# The base64 or hex of a shorter value turns up by chance.
SHORTEST_ENCODED = 6
# How many times longer than the value its longest form is.
MOST_GROWTH = 32
_OTHER_FORMS = {
    " ": ["+"],
    '"': ['""'],
    "'": ["''", "'\\''", "'\"'\"'", "&apos;"],
    "\n": ["\\n", "\r\n", "\\r\\n"],
    "\r": ["\\r"],
    "\t": ["\\t"],
}


def mask(data: bytes, secrets: Mapping[str, str], *, keep_plain: bool = False) -> bytes:
    """Mask every form of each secret. With `keep_plain`, leave the plain form to a mask that can be undone."""
    found = sorted(
        (match.start(), -match.end(), name)
        for name, value in secrets.items()
        for pattern in _compile_forms(value)
        for match in pattern.finditer(data)
        if not (keep_plain and match[0] == _encode(value))
    )
    pieces, done = [], 0
    for start, negated_end, name in found:
        if start >= done:
            pieces += [data[done:start], f"<hidden {name}{', encoded' if keep_plain else ''}>".encode()]
        done = max(done, -negated_end)
    return b"".join([*pieces, data[done:]])


def list_narrow_views(data: bytes, secrets: Mapping[str, str]) -> Iterator[bytes]:
    """Yield what the data says if it is, or holds, text in UTF-16 or UTF-32."""
    if b"\0" in data:
        yield data.replace(b"\0", b"")
    if not all(value.isascii() for value in secrets.values()):
        for codec, width in (("utf-16-le", 2), ("utf-16-be", 2), ("utf-32-le", 4), ("utf-32-be", 4)):
            if width == 2 or b"\0\0" in data:
                yield from (data[start:].decode(codec, "ignore").encode() for start in range(width))


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


@cache
def _compile_forms(value: str) -> list[re.Pattern[bytes]]:
    # Programs differ in which characters they escape, so each character may have any of its forms.
    forms = [b"".join(_match_run(character, len(list(run))) for character, run in groupby(value))] if value else []
    if len(plain := _encode(value)) >= SHORTEST_ENCODED:
        forms += [plain.hex().encode(), plain.hex().upper().encode(), *_match_base64(plain)]
    return [re.compile(form) for form in forms]


def _match_run(character: str, times: int) -> bytes:
    plain, code = _encode(character), ord(character)
    if plain.isalnum():
        return plain * times
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    numbered = [
        "".join(f"%(?:25)?{byte:02x}" for byte in plain),
        "".join(rf"\\{{1,2}}x{byte:02x}" for byte in plain),
        "".join(rf"\\{{1,2}}u{unit}" for unit in units),
        f"&#0{{0,3}}{code};|&#x0{{0,3}}{code:x};",
    ]
    forms = [b"(?i:%b)" % "|".join(numbered).encode()]
    forms += [re.escape(form.encode()) for form in _OTHER_FORMS.get(character, [])]
    if code in codepoint2name:
        forms.append(f"&{codepoint2name[code]};".encode())
    if 0x80 <= code <= 0xFF:  # Latin-1
        forms.append(bytes([code]))
    # Escaping twice, as for JSON inside JSON, puts three backslashes before a character.
    if character == "\\":
        return b"(?:%b){%d,%d}" % (b"|".join([*forms, rb"\\"]), times, 4 * times)
    return b"(?:%b){%d}" % (b"|".join([*forms, rb"\\{0,3}" + re.escape(plain)]), times)


def _match_base64(plain: bytes) -> Iterator[bytes]:
    """Yield the letters that depend on the value alone, for each place that it can have in a longer text."""
    for before, mixed in enumerate((0, 2, 3)):
        letters = base64.b64encode(bytes(before) + plain)[mixed : (before + len(plain)) * 4 // 3].decode()
        either = {"+": "(?:[-+]|%2[Bb])", "/": r"(?:[_/]|%2[Ff]|\\/)"}
        yield r"[\r\n]{0,2}".join(either.get(letter, letter) for letter in letters).encode()
