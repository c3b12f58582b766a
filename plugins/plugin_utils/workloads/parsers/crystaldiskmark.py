"""The text that CrystalDiskMark 3 to 9 saves or copies."""

import re

from ...common.errors import InputError
from ...common.text import some
from . import disk_profiles
from .base import Results
from .documents import cut_short, format_size, read_number, split_outputs

_BANNER = re.compile(r"CrystalDiskMark (\d+)\.\d", re.IGNORECASE)
_STARTS_A_RESULT = re.compile(r"(SEQ|RND|Sequential|Random)\b.{0,60}:", re.IGNORECASE)
_RESULT = re.compile(
    r"(?P<pattern>[a-z]+) ?(?P<way>Read|Write)? ?(?P<block>\d+ ?[KM]i?B)? ?"
    r"(?:\( ?(?:QD? ?= ?(?P<depth>\d+))?[, ]*(?:T ?= ?(?P<threads>\d+))? ?\))? ?: ?(?P<rate>[\d.,]+) ?MB/s"
    r"(?: ?\[ ?(?P<iops>[\d.,]+) ?IOPS ?\])?(?: ?< ?(?P<latency>[\d.,]+) ?[uµμ]s ?>)?",
    re.IGNORECASE,
)
_SECTION = re.compile(r"\[(Read|Write|Mix)\](?: ?Read (\d+)% ?/ ?Write (\d+)%)?", re.IGNORECASE)
_FOOTER = re.compile(r"Test ?: ?(\d+ ?[KMG]i?B)", re.IGNORECASE)
_DRIVE = re.compile(r"\[([A-Z]:)(?:[^\]/]*/([\d.,]+) ?G)?", re.IGNORECASE)


def recognises(text: str) -> bool:
    return bool(_BANNER.search(text) or re.search(r"\(Q= *\d+, ?T= *\d+\) *:", text))


def read(text: str) -> list[Results]:
    exports = [_parse_export(part) for part in split_outputs(text, _BANNER, _STARTS_A_RESULT)]
    if not any(each.workloads for each in exports):
        raise InputError(
            "it has no score: every test shows 0 MB/s. Run the tests, then save the text again", code="no-score"
        )
    return exports


def _parse_export(text: str) -> Results:
    found, unmeasured, way, footer = [], [], "", None
    # Forums put > before what they quote.
    for line in (" ".join(line.lstrip("> \t").split()) for line in text.splitlines()):
        if section := _SECTION.fullmatch(line):
            way = disk_profiles.name_direction(int(section[3][:3])) if section[3] else section[1].lower()
        elif _STARTS_A_RESULT.match(line):
            result, footer = _RESULT.fullmatch(line), None
            if result is None or not (result["way"] or way):
                raise InputError(
                    f"its line '{line[:90]}' is cut short, or is not as CrystalDiskMark writes it", code="cut-short"
                )
            name = f"{_name_profile(result)} {(result['way'] or way).lower()}"
            rate, iops, latency = (read_number(result[part] or 0) for part in ("rate", "iops", "latency"))
            if rate:
                found += disk_profiles.make_measurements(name, (rate, "MB/s"), iops, (latency, "us"))
            else:
                unmeasured.append(name)
        else:
            footer = footer or _FOOTER.match(line)
    if footer is None:
        raise cut_short("the 'Test:' line that follows the results is missing")
    notes = [f"left out, because they were not run: {some(unmeasured)}"] if unmeasured else []
    return Results({"crystaldiskmark": found} if found else {}, notes, parameters=_parse_parameters(text, footer))


def _parse_parameters(text: str, footer: re.Match[str]) -> dict[str, str]:
    banner, drive = _BANNER.search(text), _DRIVE.search(footer.string)
    return {
        "drive": drive[1].upper() if drive else "",
        # Two drives may have had the same letter.
        "drive size": f"{read_number(drive[2]):.0f} GiB" if drive and drive[2] else "",
        "test size": format_size(disk_profiles.parse_size(footer[1])),
        "test data": "zeros" if re.search(r"0 ?Fill", footer.string, re.IGNORECASE) else "random",
        "version": banner[1] if banner else "",
    }


def _name_profile(result: re.Match[str]) -> str:
    # Before version 7 the sequential tests name no size: 128 KiB with a queue, and 1 MiB without.
    block = result["block"] or ("128K" if result["depth"] else "1M")
    pattern = "SEQ" if result["pattern"].upper().startswith("SEQ") else "RND"
    depth, threads = (int(read_number(result[part] or 1)) for part in ("depth", "threads"))
    return disk_profiles.name_profile(pattern, disk_profiles.parse_size(block), depth, threads)
