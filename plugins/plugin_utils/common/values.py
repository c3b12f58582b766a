"""Reading values that people type into YAML or pass with -e, where everything arrives as text."""

import difflib
import hashlib
import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .errors import InputError

MAX_NAME_LENGTH = 200
_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
_SECONDS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}


def choices_hint(typed: str, known: Iterable[str]) -> str:
    options = sorted(known)
    folded = {option.lower(): option for option in options}
    close = difflib.get_close_matches(typed.lower(), folded, n=1)
    guess = f"Did you mean '{folded[close[0]]}'? " if close else ""
    return f"{guess}Choose from: {', '.join(options)}"


def choice(value: object, known: Collection[str], what: str) -> str:
    typed = text(value)
    spelt = re.sub(r"[- ]", "_", typed.strip().lower())
    if spelt not in known:
        raise InputError(f"'{typed}' is not a known {what}. {choices_hint(spelt, known)}", code="unknown-choice")
    return spelt


def text(value: object) -> str:
    if isinstance(value, bool):
        word = "on, yes or true" if value else "off, no or false"
        raise InputError(
            f"YAML read an unquoted {word} as a boolean where text is meant. Put it in quotes", code="needs-quotes"
        )
    if isinstance(value, int | float):
        raise InputError(
            f"YAML read this as the number {value} where text is meant. Put it in quotes", code="needs-quotes"
        )
    if value is None:
        raise InputError("it is empty. Give it a value, or leave it out", code="empty-value")
    if not isinstance(value, str):
        raise InputError(f"text is needed here, not {_describe(value)}", code="not-text")
    return str(value)


def as_typed(value: object) -> str:
    """Return what the user probably typed, where YAML has read `on` or `off` as a boolean."""
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def name(value: object) -> str:
    """Read a name: one line of printable text."""
    typed = " ".join(text(value).split())
    if not typed or len(typed) > MAX_NAME_LENGTH or not typed.isprintable():
        raise InputError(f"a name needs 1 to {MAX_NAME_LENGTH} printable characters", code="bad-name")
    return typed


def checksum(value: object, kind: str = "sha256") -> str:
    digits, wanted = text(value).strip().lower().removeprefix(f"{kind}:"), 2 * hashlib.new(kind).digest_size
    if not re.fullmatch(f"[0-9a-f]{{{wanted}}}", digits):
        raise InputError(
            f"its {kind} is not {wanted} hexadecimal digits, as {kind}sum prints them", code="bad-checksum"
        )
    return digits


def boolean(value: object) -> bool:
    truth = _TRUTH.get(str(value).strip().lower())
    if truth is None:
        raise InputError(f"'{value}' is neither true nor false", code="not-a-boolean")
    return truth


def integer(value: object, lowest: int, highest: int) -> int:
    typed = str(value).strip()
    if not re.fullmatch(r"\d{1,20}", typed, re.ASCII) or not lowest <= int(typed) <= highest:
        raise InputError(f"'{value}' is not a whole number from {lowest} to {highest}", code="not-an-integer")
    return int(typed)


def number(value: object, unit: str = "") -> float:
    try:
        parsed = float(str(value).strip().removesuffix(unit).replace(",", "."))
    except ValueError:
        parsed = math.nan
    if not math.isfinite(parsed) or parsed < 0 or re.search(r"[1-9]\d*,\d{3}\b", str(value)):
        raise InputError(f"'{value}' is not a number of 0 or more, such as 1.5", code="not-a-number")
    return parsed


def seconds(value: object, allow_zero: bool = False) -> float:
    match = re.fullmatch(r"(\d{1,7}(?:\.\d+)?)\s*([a-z]*)", str(value).strip().lower())
    if match is None or match[2] not in _SECONDS or not (allow_zero or float(match[1])):
        raise InputError(f"'{value}' is not a length of time, such as 90, 90s, 15m or 2h", code="not-a-duration")
    return float(match[1]) * _SECONDS[match[2]]


def mapping(value: object, known: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(
            f"a mapping such as {{key: value}} is needed here, not {_describe(value)}", code="not-a-mapping"
        )
    for key in value:
        if known is not None and key not in known:
            raise InputError(f"'{key}' is not a known key. {choices_hint(str(key), known)}", code="unknown-key")
    return {text(key): item for key, item in value.items()}


def items(value: object) -> list[Any]:
    """Read a list. It may also be one item, or the text `a,b` or JSON, as -e passes them."""
    if isinstance(value, str):
        if value.lstrip().startswith(("[", "{")):
            try:
                return items(json.loads(value))
            except ValueError:
                raise InputError(
                    "this looks like a list but arrived as text. With -e, pass JSON", code="not-a-list"
                ) from None
        return [part.strip() for part in value.split(",") if part.strip()]
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def require_distinct(names: Iterable[str], what: str) -> None:
    seen = set()
    for each in names:
        if each.casefold() in seen:
            raise InputError(f"two {what}s are named '{each}'. Give each its own name", code="duplicate-name")
        seen.add(each.casefold())


def _describe(value: object) -> str:
    return "a mapping" if isinstance(value, Mapping) else "a list" if isinstance(value, list) else f"'{value}'"
