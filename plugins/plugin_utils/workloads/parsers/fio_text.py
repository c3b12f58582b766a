"""Turns fio's default and terse output into the jobs that its JSON would have."""

import re
from collections import Counter
from itertools import pairwise
from typing import Any

from ...common.errors import InputError
from . import fio_options
from .documents import cut_short, read_number, split_sections

Job = dict[str, Any]

_USE_JSON = "Run fio with --output-format=json --output=FILE"
_PLANNED = re.compile(r"^(.+): \(g=(\d+)\): (rw=.*)", re.MULTILINE)
_JOB = re.compile(r"^(.+): \(groupid=(\d+), jobs=(\d+)\): err= ?(\d+)", re.MULTILINE)
_DIRECTION = re.compile(r"^(read|write|trim|mixed) ?: (.*)", re.MULTILINE)
_RATES = re.compile(r"IOPS=(\S+), BW=(\S+)/s \((\S+)/s\)\((\S+)/(\d+)msec\)")
_RATES_BEFORE_3 = re.compile(r"io= ?([\d.]+ ?\w+), bw= ?([\d.]+ ?\w+)/s, iops= ?(\d+\w?) ?, runt= ?(\d+)msec")
_LATENCY = re.compile(r"^clat \(([num])sec\): .*avg= ?([\d.]+[kK]?),", re.MULTILINE)
_ISSUED = re.compile(r"^issued rwts?: total=(\d+),(\d+),(\d+)", re.MULTILINE)
_CLOSING = re.compile(r"^Run status group \d+.*\n+[A-Z]+: .*msec", re.MULTILINE)
_TERSE = re.compile(r"^([345]);fio-[^;\n]*;(.*)", re.MULTILINE)
_NANOSECONDS = {"n": 1, "u": 1e3, "m": 1e6}
# By terse version: the fields of one direction, and the directions. 34 fields follow them.
_TERSE_LAYOUTS = {"3": (41, 2), "4": (41, 3), "5": (47, 3)}
_WAYS = ("read", "write", "trim")


def read_runs(text: str) -> list[list[Job]]:
    """Return the jobs of each run that was appended to the file."""
    # Forums put > before what they quote.
    text = "\n".join(" ".join(line[:5000].lstrip("> \t").split()) for line in text.split("\n"))
    hosts = re.findall(r"^hostname=([^,\n]*), be=", text, re.MULTILINE)
    if len(set(hosts)) > 1 or (len(hosts) != 1 and re.search(r"^All clients: |;All clients;", text, re.MULTILINE)):
        raise InputError(f"it mixes the results of several of fio's clients. {_USE_JSON}", code="several-hosts")
    if hosts:
        # The sum over the one client's jobs comes last.
        text = re.sub(r"^<[^>\n]*> ?", "", text.partition("\nAll clients: ")[0], flags=re.MULTILINE)
    if not _JOB.search(text) and _TERSE.search(text):
        return [_parse_terse_jobs(text)]
    # A run opens with its plan. Reports that follow one plan are the running totals of --status-interval.
    planned = [found.start() for found in _PLANNED.finditer(text)]
    starts = [later for earlier, later in pairwise(planned) if _JOB.search(text, earlier, later)]
    runs = [_parse_jobs(text[start:end]) for start, end in pairwise([0, *starts, len(text)])]
    return [[job | {"hostname": "".join(hosts[:1])} for job in jobs] for jobs in runs]


def _parse_jobs(run: str) -> list[Job]:
    reports = split_sections(run, _JOB)
    last = reports[-1][0] if reports else None
    if last is None or not _CLOSING.search(run, last.end()):
        raise cut_short("fio's closing 'Run status group' is missing")
    closings = [found.end() for found in _CLOSING.finditer(run, 0, last.start())]
    if closings and not _PLANNED.search(run):
        raise InputError(
            "it has several reports without the lines that open a run. Give each run a file of its own",
            code="several-runs",
        )
    reports = [(heading, report) for heading, report in reports if heading.start() > max(closings, default=-1)]
    plans = {(name, group): options for name, group, options in _PLANNED.findall(run)}
    clones: Counter[tuple[str, str]] = Counter()
    for heading, _ in reports:
        clones[heading[1], heading[2]] += int(heading[3])
    jobs = []
    for heading, report in reports:
        options = _parse_options(plans.get((heading[1], heading[2]), ""))
        # With group_reporting, the count also covers the group's other jobs.
        if sum(group == heading[2] for _, group in plans) == 1:
            options["numjobs"] = str(clones[heading[1], heading[2]])
        job = {"jobname": heading[1], "groupid": int(heading[2]), "error": int(heading[4])}
        flows = _parse_directions(report, options.get("bs", ""))
        jobs.append(job | flows | {"parameters": fio_options.normalise(options)})
    return jobs


def _parse_options(plan: str) -> dict[str, str]:
    options = dict(re.findall(r"\b(rw|ioengine|iodepth)=([\w-]+)", plan))
    if sizes := re.findall(r"([\d.]+\w*)-([\d.]+\w*)", plan.partition("ioengine")[0]):
        distinct = list(dict.fromkeys(round(_parse_amount(size, 1024)[0]) for pair in sizes for size in pair))
        options["bs"] = "-".join(map(str, distinct))
    return options


def _parse_directions(report: str, block_bytes: str) -> Job:
    issued = _ISSUED.search(report)
    counts = dict(zip(_WAYS, map(int, issued.groups()), strict=True)) if issued else {}
    flows = {}
    for line, details in split_sections(report, _DIRECTION):
        latency = _LATENCY.search(details)
        mean_ns = _parse_amount(latency[2], 1000)[0] * _NANOSECONDS[latency[1]] if latency else 0
        flows[line[1]] = _parse_rates(line[2], counts.get(line[1], 0), block_bytes) | {"clat_ns": {"mean": mean_ns}}
    return flows


def _parse_rates(line: str, issued: int, block_bytes: str) -> Job:
    """Return the most precise rates. fio rounds to three or four digits, but prints most rates in several ways."""
    if found := _RATES.match(line):
        moved, seconds = _parse_amount(found[4], 1000), int(found[5]) / 1000
        operations, *rates = (_parse_amount(amount, 1000) for amount in found.group(1, 2, 3))
    elif found := _RATES_BEFORE_3.match(line):
        moved, seconds = _parse_amount(found[1], 1024), int(found[4]) / 1000
        operations, rates = _parse_amount(found[3], 1000), [_parse_amount(found[2], 1024)]
    else:
        raise InputError(f"its line '{line[:90]}' is cut short, or is not as fio writes it", code="cut-short")
    iops = _choose_most_precise([operations, (issued / seconds, 0.0)])
    rates.append((moved[0] / seconds, moved[1] / seconds))
    if block_bytes.isdecimal():
        rates.append((iops[0] * int(block_bytes), iops[1] * int(block_bytes)))
    rate = _choose_most_precise(rates)[0]
    return {"io_bytes": moved[0], "bw": round(rate / 1024, 3), "bw_bytes": rate, "iops": round(iops[0], 3)}


def _choose_most_precise(readings: list[tuple[float, float]]) -> tuple[float, float]:
    first, step = readings[0]
    return min((each for each in readings if abs(each[0] - first) <= step + each[1]), key=lambda each: each[1])


def _parse_amount(text: str, thousand: int) -> tuple[float, float]:
    """Parse a number such as `19.5MiB` or `12.3k`. Also return the size of one unit of its last digit."""
    digits, prefix, binary, unit = re.findall(r"^(\d+(?:\.\d+)?) ?([kKMGTP]?)(i?)(B|bit|)$", text)[0]
    scale = (1024 if binary else thousand) ** " KMGTP".index(prefix.upper() or " ") / (8 if unit == "bit" else 1)
    return read_number(float(digits)) * scale, scale / 10 ** len(digits.partition(".")[2])


def _parse_terse_jobs(text: str) -> list[Job]:
    jobs: dict[tuple[str, str], Job] = {}
    for version, rest in _TERSE.findall(text):
        name, group, error, *fields = f"{rest};;".split(";")
        size, ways = _TERSE_LAYOUTS[version]
        # The CPU's shares follow the directions, and the latencies' shares end the job's own fields.
        if len(fields) < size * ways + 34 or not all(fields[size * ways + at].endswith("%") for at in (0, 1, 33)):
            raise InputError(
                f"its terse line is cut short, or has reads and writes mixed. {_USE_JSON}", code="cut-short"
            )
        if (name, group) in jobs:
            raise InputError(
                f"it has several terse lines for the job '{name}', which may be clones, runs or running totals. "
                f"Use --group_reporting and a file for each run. Or: {_USE_JSON}",
                code="several-runs",
            )
        job: Job = {"jobname": name, "groupid": int(group), "error": int(error), "parameters": {}}
        for way, at in zip(_WAYS, range(0, size * ways, size), strict=False):
            moved, rate, iops = map(read_number, fields[at : at + 3])
            job[way] = {"io_bytes": moved, "bw": rate, "iops": iops, "clat": {"mean": fields[at + 10]}}
        jobs[name, group] = job
    return list(jobs.values())
