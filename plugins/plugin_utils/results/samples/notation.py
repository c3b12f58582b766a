"""Read what people write around a number: a unit, a spread, bold marks, or a time such as 1:30.5."""

import re

from ...common.metric import parse_unit_direction
from ...common.text import narrow

_SPREAD = re.compile(r" ?\(?(±|\+/-) ?[\d.,]+( ?%| ?[A-Za-zµμ/]+(?=\)))?\)?")
# Markdown's bold, a footnote's mark, and the change against another cell.
_DECORATED = re.compile(r"\*{0,2}(\d.{0,60}?)[*†‡]{0,3}(?: ?\([+\-−]?[\d.,]+ ?[%x×]\))?")
_WITH_UNIT = re.compile(r"(.*\d)\s*([A-Za-zµμ%][A-Za-zµμ/%]*)")
_CLOCKS = (
    re.compile(r"(?P<h>\d{1,4}):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:[.,]\d+)?)"),
    re.compile(r"(?P<h>)(?P<m>\d{1,4}):(?P<s>[0-5]\d[.,]\d+)"),
    re.compile(r"(?:(?P<h>\d{1,4}) ?h ?)?(?P<m>\d{1,4}) ?m(?:in)? ?(?P<s>\d\d?(?:[.,]\d+)?) ?s"),
)
UNCLEAR_CLOCK = re.compile(r"\d{1,4}:[0-5]\d")


def strip_decoration(text: str) -> str:
    """Remove bold marks, footnote marks and the spread. In 12.5 ± 0.3 s, only 12.5 s is a measurement."""
    text = narrow(text).strip().removeprefix("'")
    text = _SPREAD.sub("", text, count=1) if "±" in text or "+/-" in text else text
    found = _DECORATED.fullmatch(text) if text.endswith(("*", "†", "‡", ")")) else None
    return found[1] if found else text


def parse_duration(text: str) -> float | None:
    """Read 0:01:30, 1:30.5 or 1m30.5s."""
    if ":" not in text and "m" not in text:
        return None
    for clock in _CLOCKS:
        if found := clock.fullmatch(text):
            return 3600 * int(found["h"] or 0) + 60 * int(found["m"]) + float(found["s"].replace(",", "."))
    return None


def split_unit(text: str) -> tuple[str, str]:
    match = _WITH_UNIT.fullmatch(text)
    # Split off only a known unit. The k of 1.2k is part of the number.
    return (match[1], match[2]) if match and parse_unit_direction(match[2]) else (text, "")
