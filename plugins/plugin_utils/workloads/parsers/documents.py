"""What the parsers share: reading text, JSON and XML that may follow notes, be repeated or be cut short."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any
from xml.etree import ElementTree

from ...common import numbers
from ...common.errors import InputError
from ...common.text import narrow

_OBJECT_START = re.compile(r'^[ \t]*(?=\{\s*(?:"|\Z))', re.MULTILINE)
_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")


def cut_short(sign: str) -> InputError:
    return InputError(f"it is cut short: {sign}. Save the whole output, or run the benchmark again", code="cut-short")


@contextmanager
def expected_shape(tool: str) -> Iterator[None]:
    """Turn the exceptions from a document with an unexpected structure into an error for the user."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"it lacks {error}, which {tool} always writes", code="unexpected-layout") from None
    except (TypeError, AttributeError, IndexError, ValueError, ArithmeticError):
        raise InputError(f"it is not laid out as {tool} writes it", code="unexpected-layout") from None


def find_json_objects(text: str) -> list[dict[str, Any]]:
    """Return every JSON object that starts a line."""
    found, position = [], 0
    while start := _OBJECT_START.search(text, position):
        try:
            document, position = json.JSONDecoder(strict=False).raw_decode(text, start.end())
        except json.JSONDecodeError as error:
            raise InputError(
                f"its JSON is cut short or damaged at line {error.lineno}: {error.msg}", code="damaged-json"
            ) from None
        except (RecursionError, ValueError):
            raise InputError("its JSON is nested too deeply, or has an endless number", code="too-deep") from None
        found.append(document)
    return found


def find_xml_elements(text: str, tag: str) -> list[ElementTree.Element]:
    """Return every outermost element with this tag. The text before it is not parsed, so it can have no entities."""
    if re.search(r"<!(DOCTYPE|ENTITY)", text):
        raise InputError("its XML declares a document type or entities, which no result file does", code="xml-entities")
    found, position = [], 0
    opening = re.compile(rf"<{tag}[\s>]")
    while start := opening.search(text, position):
        end = text.find(f"</{tag}>", start.start())
        if end < 0:
            raise cut_short(f"<{tag}> is never closed")
        position = end + len(f"</{tag}>")
        try:
            found.append(ElementTree.fromstring(text[start.start() : position]))
        except ElementTree.ParseError as error:
            line = text.count("\n", 0, start.start()) + error.position[0]
            raise InputError(
                f"its XML is damaged at line {line}: {str(error).partition(':')[0]}", code="damaged-xml"
            ) from None
    return found


def read_number(value: object) -> float:
    """Read a result. Tools print no thousands separators, so a comma is a decimal comma."""
    if isinstance(value, str):
        text = narrow(value)
        parsed = numbers.parse(text, numbers.find_decimal_mark(text) or ("," if "," in text else "."))
    else:
        parsed = float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None
    if parsed is None or not math.isfinite(parsed) or parsed < 0:
        raise InputError(f"it has '{str(value)[:40]}' where a result should be", code="not-a-number")
    return parsed


def is_zero(code: object) -> bool:
    """Return whether an exit status is 0, also if another program has saved it again as text or as 0.0."""
    return str(code) in ("0", "0.0")


def split_outputs(text: str, opening: re.Pattern[str], content: re.Pattern[str]) -> list[str]:
    """Split outputs that were appended to one file. Text before the first opening is kept only if it has content."""
    starts = [found.start() for found in opening.finditer(text)]
    parts = [text[start:end] for start, end in pairwise([0, *starts, len(text)])]
    return parts if not starts or content.search(parts[0]) else parts[1:]


def split_sections(text: str, heading: re.Pattern[str]) -> list[tuple[re.Match[str], str]]:
    """Return each heading with the text that follows it, up to the next heading."""
    headings = list(heading.finditer(text))
    ends = [*(each.start() for each in headings), len(text)][1:]
    return [(each, text[each.end() : end]) for each, end in zip(headings, ends, strict=True)]


def normalise_processor(text: str) -> str:
    """Return a processor's name without its clock and core count, which a config may change."""
    name = re.sub(r"\((R|TM)\)|[®™]|@.*|\(\d+ Cores?.*|\b(CPU|Processor|\w+-Core)\b", " ", text[:300], flags=re.I)
    return " ".join(name.split())


def format_size(size_bytes: int) -> str:
    power = next(power for power in range(len(_UNITS) - 1, -1, -1) if size_bytes % 1024**power == 0)
    return f"{size_bytes // 1024**power} {_UNITS[power]}" if size_bytes else "0 B"
