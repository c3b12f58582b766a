"""Explain a saved `grep . /sys/devices/system/cpu/vulnerabilities/*`, `lscpu` or `Get-SpeculationControlSettings`."""

import argparse
import json
from collections import Counter
from pathlib import Path

from ..common.errors import located
from ..common.text import one_line, read_text
from ..mitigations import dump
from ..mitigations.catalogue import catalogue
from ..mitigations.status import NOT_AFFECTED, STATUSES, Reading, read_all
from ..mitigations.threats import describe_open_parts, list_cves

MAX_MIB = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the saved output, or - for standard input")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> None:
    with located(arguments.file):
        path = Path("/dev/stdin" if arguments.file == "-" else arguments.file)
        lines = dump.parse(read_text(path, MAX_MIB))
    readings = read_all(lines)
    remarks = {
        name: "; ".join(filter(None, [reading.remark, *describe_open_parts(reading, lines)]))
        for name, reading in readings.items()
    }
    if arguments.json:
        fields = {
            name: {"status": r.status, "raw": r.raw, "running": r.running, "remark": remarks[name] or None}
            | {"cves": list_cves(r)}
            for name, r in readings.items()
        }
        print(json.dumps(fields, indent=2))
    else:
        print("\n".join(map(one_line, _format_table(list(readings.values()), remarks))))


def _format_table(readings: list[Reading], remarks: dict[str, str]) -> list[str]:
    titles = {reading.name: catalogue().vulnerability(reading.name).title for reading in readings}
    width = max(map(len, titles.values()))
    lines = []
    for reading in readings:
        lines.append(f"{titles[reading.name]:<{width}}  {reading.status.replace('_', ' '):<12}  {reading.raw}")
        if reading.status != NOT_AFFECTED and (cves := list_cves(reading)):
            lines.append(f"{'':<{width + 14}}  {', '.join(cves)}")
        if remark := remarks[reading.name]:
            lines.append(f"{'':<{width + 14}}  ({remark})")
    counts = Counter(reading.status for reading in readings)
    return [*lines, "", ", ".join(f"{counts[s]} {s.replace('_', ' ')}" for s in STATUSES if counts[s])]
