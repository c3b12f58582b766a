"""What hyperfine 1 and 2 write with --export-json and --export-csv."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ...common import numbers
from ...common.errors import InputError
from ...common.metric import LOWER, Metric
from .base import Measurement, Results
from .documents import cut_short, expected_shape, find_json_objects, is_zero, read_number

TIME = Metric("time", "s", LOWER, primary=True)
MEAN = Metric("mean time", "s", LOWER)
_JSON = re.compile(r'\{\s*"results"\s*:|"exit_codes?"|"hyperfine_version"|"stddev"\s*:[^{}]{0,200}"user"')
_CONSOLE = re.compile(r"Time \((mean|abs)|^Benchmark #?1: ", re.MULTILINE)
# The CSV's header, also as a spreadsheet saves it again.
_HEADER = re.compile(
    r'^(?=[^\n]{0,2000}stddev)(?=[^\n]{0,2000}mean)(?:[^\n]{0,2000}[,;\t])?[ "]*command[ "]*(?:[,;\t]|$)', re.I | re.M
)
_SECONDS = {"second": 1, "s": 1, "ms": 1e-3, "µs": 1e-6, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600}


@dataclass(frozen=True)
class _Command:
    name: str
    # In seconds.
    times: list[float]
    mean: float
    exit_codes: list[Any] = field(default_factory=list)
    parameters: dict[str, str] = field(default_factory=dict)


def recognises(text: str) -> bool:
    return bool(_JSON.search(text) or _CONSOLE.search(text) or _find_header(text))


def read(text: str) -> list[Results]:
    with expected_shape("hyperfine"):
        if header := _find_header(text):
            return _parse_csv(text[header.start() :])
        if documents := find_json_objects(text):
            return [_make_results([_parse_json(each) for each in document["results"]]) for document in documents]
    raise InputError("it is not hyperfine's JSON or CSV. Run hyperfine with --export-json FILE", code="wrong-format")


def _find_header(text: str) -> re.Match[str] | None:
    return None if _JSON.search(text) else _HEADER.search(text[:20_000])


def _make_results(commands: list[_Command]) -> Results:
    """Make each command a workload, and its runs the repeats."""
    if not commands:
        raise InputError("it has no score: hyperfine finished no command", code="no-score")
    results = Results()
    seen: Counter[str] = Counter()
    for command in commands:
        name = " ".join(command.name.split()) or "hyperfine"
        if failed := [code for code in command.exit_codes if not is_zero(code)]:
            how = "was killed" if failed[0] is None else f"exited with {failed[0]}"
            raise InputError(
                f"hyperfine reports an error: '{name[:100]}' {how}, so its time means nothing", code="tool-failed"
            )
        parameters = {"command": name, **command.parameters}
        values = [*((TIME, time) for time in command.times), (MEAN, command.mean)]
        # A samples CSV takes `ls -l` and `ls -L` for one name.
        seen[name.casefold()] += 1
        if (number := seen[name.casefold()]) > 1:
            name += f" #{number}"
        results.workloads[name] = [Measurement(metric, value, parameters=parameters) for metric, value in values]
    return results


def _parse_json(result: dict[str, Any]) -> _Command:
    given = result.get("parameters") or {}
    parameters = {key: str(value["value"] if isinstance(value, dict) else value) for key, value in given.items()}
    if "measurements" not in result:
        times = [read_number(time) for time in result.get("times") or [result["mean"]]]
        return _Command(
            result["command"], times, read_number(result["mean"]), result.get("exit_codes") or [], parameters
        )
    runs = result["measurements"]
    times = [read_number(run["time_wall_clock"]["value"]) * _SECONDS[run["time_wall_clock"]["unit"]] for run in runs]
    environment = " ".join(f"{key}={value}" for key, value in sorted((result.get("environment") or {}).items()))
    parameters |= {"command": result["command"], "environment": environment or "none"}
    codes = [run["exit_code"] for run in runs]
    return _Command(result.get("name") or result["command"], times, fmean(times), codes, parameters)


def _parse_csv(text: str) -> list[Results]:
    """Parse the CSV, which has no single runs and no exit codes. A repeated header starts another export."""
    separator = max(",;\t", key=text.partition("\n")[0].count)
    try:
        rows = [
            [cell.strip() for cell in row]
            for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        ]
    except csv.Error as error:
        raise InputError(f"its CSV is damaged: {error}", code="damaged-csv") from None
    exports: list[list[_Command]] = []
    names: list[str] = []
    for row in (row for row in rows if any(row) and not row[0].startswith("```")):
        if "command" in map(str.lower, row) and any(cell.lower().endswith("stddev") for cell in row):
            names = [re.sub(r"[ -]", "_", cell.lower()) for cell in row]
            exports.append([])
        elif any(names[len(row) :]):
            raise cut_short(f"the row '{row[0][:80]}' has {len(row)} of {len(names)} columns")
        elif any(cell for at, cell in enumerate(row) if at >= len(names) or not names[at]):
            raise InputError(
                f"the row '{row[0][:80]}' has more cells than the header. Export it again", code="damaged-csv"
            )
        elif (cells := dict(zip(names, row, strict=False)))["command"] not in ("", "Total", "Average"):
            exports[-1].append(_parse_row(cells))
    return [_make_results(commands) for commands in exports]


def _parse_row(cells: dict[str, str]) -> _Command:
    if "mean" not in cells and "time_wall_clock_mean" not in cells:
        raise InputError("it has no wall-clock time. Run hyperfine with --export-json FILE", code="wrong-format")
    text = cells.get("mean", cells.get("time_wall_clock_mean", ""))
    if (
        numbers.is_ambiguous(text)
        and "," in text
        and any(numbers.find_decimal_mark(cell) == "." for cell in cells.values())
    ):
        text = text.replace(",", "")
    mean = read_number(text) * _SECONDS[cells.get("time_wall_clock_unit", "s")]
    given = {key.removeprefix("parameter_"): value for key, value in cells.items() if key.startswith("parameter_")}
    return _Command(cells["command"], [mean], mean, parameters=given)
