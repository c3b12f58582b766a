"""Saved status lines: from grep, head or tail over the sysfs folder, from lscpu, Phoronix or LinuxKI, or Windows."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..common.errors import InputError
from ..common.text import narrow
from . import wrapping
from .catalogue import catalogue
from .status import OPENING
from .windows import saved

_BANNER = re.compile(r"^==> (.*?) <==\n", re.MULTILINE)
_BY_PATH = re.compile(r"(?:vulnerabilities|^\.)/(?P<name>[\w.-]+)(?:\s*:|\s)(?P<raw>.*)", re.IGNORECASE)
_BY_LABEL = re.compile(r"[\s>]*(?P<lscpu>Vulnerability +)?(?P<name>[^\W\d][\w -]*?)\s*:(?P<raw>.*)", re.I)
# Phoronix lists them after a label, joined by plus signs, and shortens their wording.
_PHORONIX_LABEL = re.compile(r"\bSecurity(?::|[ \t]{2})[ \t]*(?=\w+(:| \+|\s*\n\s*\+))")
_PHORONIX_PLUS = re.compile(r"(?:^|[ \t])\+ (?=[a-z][a-z0-9_]+: )", re.MULTILINE)
_PHORONIX_WORDS = {
    "Mitigation of ": "Mitigation: ",
    "SSB disabled": "Speculative Store Bypass disabled",
    " plus ": " + ",
}
_QUOTED = re.compile(r"^(?:> ?)+", re.MULTILINE)
_MAX_LINE = 1000


def parse(text: str) -> dict[str, str]:
    """Return each vulnerability's line, as written."""
    text = _QUOTED.sub("", narrow(text).replace("\xa0", " "))
    if saved.recognises(text):
        return saved.parse(text)
    if _PHORONIX_LABEL.search(text) or "Mitigation of " in text:
        text = _PHORONIX_PLUS.sub("\n", _PHORONIX_LABEL.sub("\n", text))
        for short, full in _PHORONIX_WORDS.items():
            text = text.replace(short, full)
    found: dict[str, str] = {}
    for name, raw in _parse_lines(_read_lscpu_json(text) or _BANNER.sub(r"\1:", text).split("\n")):
        if wrapping.is_cut(raw):
            raise InputError(
                f"its line for {name} is cut short: '{raw}'. Save the output straight to a file, with >",
                code="cut-short",
            )
        if found.setdefault(name, raw) != raw and _keep_letters(found[name]) != _keep_letters(raw):
            raise InputError(
                f"it has two lines for {name}: '{found[name]}' and '{raw}'. Save one host's state per file",
                code="several-hosts",
            )
    if not found:
        raise InputError(
            "it has no vulnerability lines. Save them with: grep . /sys/devices/system/cpu/vulnerabilities/*"
            ", or on Windows: Get-SpeculationControlSettings *> state.txt",
            code="no-status-lines",
        )
    return found


def _keep_letters(raw: str) -> str:
    """Drop the punctuation, which differs between the kernel's line and lscpu's."""
    return re.sub(r"\W", "", raw)


def _parse_lines(lines: list[str]) -> Iterator[tuple[str, str]]:
    # Each is a name, the column at which its text starts, and the lines that it fills.
    entries: list[tuple[str, int, list[str]]] = []
    name, column, listed = "", 0, False
    for line in (line[:_MAX_LINE].rstrip() for line in lines):
        if name and line.strip() and _continues(entries[-1][2][-1], line, column):
            entries[-1][2].append(line)
            continue
        listed = line.strip() == "Vulnerabilities:" or (listed and line.startswith((" ", "\t")))
        name, raw = _parse_line(line, listed)
        column = len(line) - len(raw)
        if name:
            entries.append((name, column, [line]))
    # lscpu wraps at the terminal's edge, also in the middle of a word. Other commands' lines say nothing of that edge.
    edge = max((len(line) for _, _, own in entries if len(own) > 1 for line in own), default=0)
    for name, column, own in entries:
        yield name, wrapping.join_lines(own, column, edge)


def _continues(above: str, line: str, column: int) -> bool:
    return (column > 20 and line[:column].isspace()) or wrapping.continues(above, line, _parse_line(line, False)[0])


def _parse_line(line: str, listed: bool) -> tuple[str, str]:
    """Return a line's name and status, or two empty strings. `listed` means under lscpu's Vulnerabilities."""
    if (match := _BY_PATH.search(line)) and (
        OPENING.match(match["raw"].strip()) or ":" in line[match.end("name") : match.start("raw")]
    ):
        return match["name"].lower(), match["raw"].strip()
    # A line that opens with a status, as `cat` prints them, has no name.
    if not OPENING.match(line.strip()) and (match := _BY_LABEL.match(line)):
        name, raw = re.sub(r"[\s-]+", "_", match["name"].lower()), match["raw"].strip()
        # A translated lscpu has another word than Vulnerability before the name.
        known = next((k for k in catalogue().vulnerabilities if name == k or name.endswith(f"_{k}")), None)
        # Any field of lscpu may be Unknown. The kernel adds why.
        opening = OPENING.match(raw)
        is_status = opening and (listed or opening[1].lower() != "unknown" or re.match(r"Unknown[:;] ", raw))
        if known or match["lscpu"] or is_status:
            return known or name, raw
    return "", ""


def _read_lscpu_json(text: str) -> list[str]:
    """Return the JSON of `lscpu -J` as plain lines. Other text may surround it, such as the command."""

    def walk(rows: Any) -> Iterator[str]:
        for row in rows:
            yield f"{row['field']} {row['data']}"
            yield from walk(row.get("children", []))

    lines: list[str] = []
    for start in islice(re.finditer(r'\{\s*"lscpu"\s*:', text), 10):
        try:
            lines += walk(json.JSONDecoder().raw_decode(text, start.start())[0]["lscpu"])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(
                "its JSON is cut short or damaged. Save the output of lscpu again", code="damaged-json"
            ) from None
    return lines
