"""Numbers as tools print them and people type them, in any of the common conventions."""

from __future__ import annotations

import re

# Spaces and apostrophes only ever group thousands.
_GROUPING = re.compile(r"(?<=\d)[ \u00a0\u202f\u2009'’](?=\d{3}(?!\d))")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?(inf|infinity|nan)", re.IGNORECASE | re.ASCII)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def remove_group_spaces(text: str) -> str:
    return _GROUPING.sub("", text.strip().replace("\u2212", "-"))


def is_ambiguous(text: str) -> bool:
    """Return whether a number's one mark could be a decimal mark or a thousands separator, as in `1,234`."""
    return bool(_AMBIGUOUS.fullmatch(text))


def find_decimal_mark(text: str) -> str | None:
    """Return the decimal mark that a number must be using. `1,234` and `12` do not show it."""
    text = remove_group_spaces(text)
    marks = re.findall(r"[.,]", text)
    if not marks or is_ambiguous(text):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "," if marks[0] == "." else "."
    return str(marks[-1])


def parse(text: str, decimal: str) -> float | None:
    """Read a number with a known decimal mark; None if it is not one."""
    text = remove_group_spaces(text)
    thousands = "," if decimal == "." else "."
    if thousands in text:
        if not re.fullmatch(
            rf"[+-]?[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}([{decimal}]\d*)?", text
        ):
            return None
        text = text.replace(thousands, "")
    text = text.replace(decimal, ".")
    return float(text) if _PLAIN.fullmatch(text) else None


def parse_alone(text: str) -> float | None:
    """Read a single number that a program printed, where no other number shows which decimal mark it uses."""
    mark = find_decimal_mark(text)
    return None if mark is None and "," in text else parse(text, mark or ".")
