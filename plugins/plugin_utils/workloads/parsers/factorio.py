"""What `factorio --benchmark` prints: a summary of each run, and with --benchmark-verbose a table of its ticks."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ...common.errors import InputError
from ...common.metric import LOWER, Metric, Ticks, combine_ticks
from ...common.text import count, some
from .base import Measurement, Output, Results, apply_declared_metrics
from .documents import cut_short, normalise_processor, read_number

MEAN = Metric("tick time, mean of runs", "ms", LOWER, primary=True)
FASTEST = Metric("tick time, fastest run", "ms", LOWER)
_RUN_METRICS = ("run time", "average tick", "shortest tick", "longest tick")
_BANNER = re.compile(r"^.*; Factorio \d+\.\d+\.\d+ \(build", re.MULTILINE)
_PERFORMED = re.compile(r"Performed ([1-9]\d{0,9}) updates in ([\d.,]+) ms")
_SPREAD = re.compile(r"avg: ([\d.,]+) ms, min: ([\d.,]+) ms, max: ([\d.,]+) ms")
_CHECKSUM = re.compile(r"checksum: (\d+)$")
_MAP = re.compile(r"Loading map (.+?)(?:\.zip)?(?:: \d+ bytes\.?)?$")
_ERROR = re.compile(r"^ *(?:\d+\.\d+ )?(Error\b.*|Received SIG.*|Factorio crashed.*)", re.MULTILINE)
_TICK = re.compile(r"t\d+,")


@dataclass
class _Run:
    ticks: int
    ms: float
    # The average, shortest and longest tick.
    spread: tuple[float, ...] = ()
    checksum: str = ""


@dataclass
class _Map:
    runs: list[_Run] = field(default_factory=list)
    # Each run's wholeUpdate, by tick.
    tables: list[list[float]] = field(default_factory=list)


def recognises(text: str) -> bool:
    return bool(_PERFORMED.search(text) or _BANNER.search(text))


def read_measurements(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    maps = _parse_maps(output.stdout)
    if len(maps) > 1:
        raise InputError(f"Factorio ran {len(maps)} maps, where one is expected", code="several-maps")
    return apply_declared_metrics(_summarise(*maps.values()), metrics)


def read(text: str) -> list[Results]:
    processors = {normalise_processor(name) for name in re.findall(r"System info: \[CPU: ([^,\n]*)", text)}
    if len(processors) > 1:
        raise InputError(
            f"its runs are from {some(sorted(processors))}. Give each machine a file of its own", code="several-hosts"
        )
    versions = sorted(set(re.findall(r"; Factorio (\d+\.\d+\.\d+) \(build", text)))
    if len(versions) > 1:
        raise InputError(
            f"its runs are from the versions {some(versions)}. Give each version a file of its own",
            code="several-versions",
        )
    results = Results(parameters={"processor": "".join(processors), "version": "".join(versions)})
    for name, played in _parse_maps(text).items():
        found = _summarise(played)
        for run in played.runs:
            values = zip(_RUN_METRICS, (run.ms, *run.spread), strict=False)
            found += [Measurement(Metric(metric, "ms", LOWER), value, found[0].work_done) for metric, value in values]
        results.workloads[f"factorio {name}".strip()] = found
        if 0 < len(played.tables) < len(played.runs):
            results.notes.append(f"it has per-tick timings for only {len(played.tables)} of {len(played.runs)} runs")
    return [results]


def _summarise(played: _Map) -> list[Measurement]:
    works = list(dict.fromkeys(_describe_work(run) for run in played.runs))
    if len(works) > 1:
        raise InputError(
            f"its runs did different work ({works[0]}; {works[1]}). Use one map, game version and mods",
            code="different-work",
        )
    ticks = played.runs[0].ticks
    for table in played.tables:
        if len(table) != ticks:
            raise cut_short(f"a table has {count(len(table), 'tick')} of {ticks:,}")
    times = [run.ms / ticks for run in played.runs]
    # Every known version prints nanoseconds. With any other unit, the table would disagree with the summary.
    if played.tables and not 0.1 < fmean(map(fmean, played.tables)) / 1e6 / fmean(times) < 10:
        raise InputError(
            "its per-tick timings, read as nanoseconds, disagree with its summaries", code="inconsistent-timings"
        )
    per_tick = combine_ticks([Ticks(1, table, table) for table in played.tables]) if played.tables else None
    return [
        Measurement(MEAN, fmean(times), works[0], per_tick),
        # More runs give a lower minimum, so only equal numbers of runs are compared.
        Measurement(FASTEST, min(times), f"{works[0]}, best of {len(times)}"),
    ]


def _describe_work(run: _Run) -> str:
    return count(run.ticks, "tick") + (f", checksum {run.checksum}" if run.checksum else "")


def _parse_maps(text: str) -> dict[str, _Map]:
    """Return the runs of each map. Several processes may have written to one log."""
    starts = sorted({0, *(found.start() for found in _BANNER.finditer(text))})
    maps: dict[str, _Map] = defaultdict(_Map)
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        log = text[start:end]
        name, played = _parse_process_log(log)
        _require_complete(log, played)
        if played.runs:
            maps[name].runs += played.runs
            maps[name].tables += played.tables
    if not maps:
        raise InputError(
            "it has no score: no line says 'Performed N updates'. Save what factorio --benchmark prints",
            code="no-score",
        )
    return maps


def _parse_process_log(log: str) -> tuple[str, _Map]:
    names, played = set(), _Map()
    columns: list[str] = []
    for line in map(str.strip, log.splitlines()):
        if _TICK.match(line):
            if "wholeUpdate" in columns:
                played.tables[-1].append(_read_whole_update(line, columns))
        elif line.startswith("tick,"):
            columns = line.rstrip(",").split(",")
            if "wholeUpdate" in columns:
                played.tables.append([])
        elif re.fullmatch(r"run \d+:", line) and played.tables:
            played.tables.append([])
        elif found := _PERFORMED.search(line):
            played.runs.append(_Run(int(found[1]), read_number(found[2])))
        elif played.runs and (found := _SPREAD.match(line)):
            played.runs[-1].spread = tuple(map(read_number, found.groups()))
        elif played.runs and (found := _CHECKSUM.match(line)):
            played.runs[-1].checksum = found[1]
        elif found := _MAP.search(line):
            names.add(re.split(r"[\\/]", found[1])[-1])
    if len(names) > 1:
        raise InputError("it mixes the runs of several maps. Give each map a file of its own", code="several-maps")
    played.tables = [table for table in played.tables if table]
    return min(names, default=""), played


def _read_whole_update(line: str, columns: list[str]) -> float:
    cells = line.rstrip(",").split(",")
    if len(cells) != len(columns):
        raise cut_short(f"the row {cells[0]} has {len(cells)} of {len(columns)} columns")
    cell = cells[columns.index("wholeUpdate")]
    return float(cell) if cell.isdecimal() and len(cell) < 16 else read_number(cell)


def _require_complete(log: str, played: _Map) -> None:
    asked = re.search(r'"--benchmark-runs" "(\d{1,9})"', log)
    ended = "Goodbye" in log or not _BANNER.search(log)
    # Factorio also logs errors that it recovers from, such as a missing sound device.
    if (not ended or not played.runs or "Factorio crashed" in log) and (error := _ERROR.search(log)):
        raise InputError(f"Factorio reports an error: {error[1][:200]}", code="tool-failed")
    if not ended:
        raise cut_short("Factorio's closing 'Goodbye' is missing")
    if played.runs and asked and len(played.runs) < int(asked[1]):
        raise cut_short(f"it has {len(played.runs)} of {asked[1]} runs")
    if any(not run.spread for run in played.runs):
        raise cut_short("a run has no line of avg, min and max")
    if any(not run.ms for run in played.runs):
        raise InputError("it has no score: a run took no time", code="no-score")
