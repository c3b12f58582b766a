"""Each host's tables of results: one for each metric, their summary, and Factorio's ticks."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import attrgetter, itemgetter

from ..common.metric import HIGHER
from ..common.text import count, some
from ..results.analysis.layout import kernel_labels
from ..results.analysis.per_tick import Comparison
from ..results.analysis.run import Analysis
from . import notation
from .records import Row, rows_of
from .tables import NUMBER, SETTINGS, TEXT, Column, Table

# How a config's summary names its Windows switches. A samples CSV has no other sign of a host's system.
_SWITCHES = "Windows: "


def tables(analysis: Analysis, windows_hosts: Collection[str]) -> dict[str, list[Table]]:
    """By host."""
    found = defaultdict(list)
    summaries = defaultdict(list)
    for row in rows_of(analysis.summaries):
        summaries[row["machine_id"]].append(row)
    rows = rows_of(analysis.rows.assign(kernel_label=kernel_labels(analysis.rows)).reset_index(names="row"))
    for (machine, host, kernel), of_machine in groupby(rows, itemgetter("machine_id", "host", "kernel_label")):
        for _, table in groupby(of_machine, itemgetter("table")):
            found[host].append(_of_metric(list(table), host in windows_hosts))
        if len(summaries[machine]) > 1 and summaries[machine][0]["workloads"] > 1:
            found[host].append(_summary(summaries[machine], kernel))
    labels = {(row["host"], row["kernel"]): row["kernel_label"] for row in rows}
    for (host, kernel), comparisons in groupby(analysis.per_tick, attrgetter("host", "kernel")):
        found[host].append(_per_tick(list(comparisons), labels.get((host, kernel), kernel)))
    return found


def _of_metric(rows: list[Row], on_windows: bool) -> Table:
    first = rows[0]
    columns = [_column("Configuration", rows, "config")]
    if any(row["cmdline"] for row in rows):
        switches = on_windows or any(row["cmdline"].startswith(_SWITCHES) for row in rows)
        columns.append(_column("Switches" if switches else "Command Line", rows, "cmdline", SETTINGS))
    columns.append(Column(_value_heading(first), notation.column([row["value"] for row in rows]), NUMBER))
    if first["better"] == HIGHER:
        columns.append(_against_baseline("Change (%)", rows, "change_pct"))
    columns += [*_overhead(rows), _column("Trials", rows, "trials", NUMBER), _column("Verdict", rows, "verdict")]
    configs = defaultdict(list)
    for row in rows:
        if row["note"]:
            configs[row["note"]].append(f"'{row['config']}'")
    subject = notation.on_kernel(first["workload"], first["kernel_label"])
    return Table(
        f"{subject}: {first['metric']}, {first['better']} is better",
        columns,
        [f"{some(names)}: {note}." for note, names in configs.items()],
        rows,
    )


def _value_heading(row: Row) -> str:
    metric: str = row["metric"]
    if metric.replace(" ", "").isalpha() and metric.islower():
        metric = metric.capitalize()
    return f"{metric} ({row['unit']})" if row["unit"] else metric


def _summary(rows: list[Row], kernel: str) -> Table:
    return Table(
        notation.on_kernel(f"Geometric mean of {count(rows[0]['workloads'], 'workload')}", kernel),
        [_column("Configuration", rows, "config"), *_overhead(rows), _column("Verdict", rows, "verdict")],
    )


def _per_tick(comparisons: list[Comparison], kernel: str) -> Table:
    maps = defaultdict(list)
    for each in comparisons:
        for note in each.notes if each.workload else []:
            maps[each.config, note].append(each.workload)
    notes = [f"'{config}' on {some(names, 3)}: {note}." for (config, note), names in maps.items()]
    return Table(
        f"{notation.on_kernel('Factorio tick by tick', kernel)}: overhead against '{comparisons[0].baseline}'",
        [
            Column("Configuration", [each.config for each in comparisons]),
            Column("Map", [each.workload or "All maps" for each in comparisons]),
            Column("Ticks", [f"{each.ticks:,}" if each.ticks else notation.ABSENT for each in comparisons], NUMBER),
            Column("Runs", [f"{each.runs:,}" for each in comparisons], NUMBER),
            Column("Baseline's runs", [f"{each.baseline_runs:,}" for each in comparisons], NUMBER),
            Column("By minimum (%)", [notation.fine_percent(each.minimum_pct) for each in comparisons], NUMBER),
            Column("By sum (%)", [notation.fine_percent(each.sum_pct) for each in comparisons], NUMBER),
        ],
        [*notes, "Each figure is the mean of the ticks' ratios. Ticks are not trials, and give no interval."],
    )


def _column(heading: str, rows: list[Row], name: str, kind: str = TEXT) -> Column:
    return Column(heading, [str(row[name]) for row in rows], kind)


def _overhead(rows: list[Row]) -> Iterator[Column]:
    yield _against_baseline("Overhead (%)", rows, "overhead_pct")
    intervals = [notation.interval(row["ci_low_pct"], row["ci_high_pct"]) for row in rows]
    if any(intervals):
        yield Column("95% interval", intervals, NUMBER)


def _against_baseline(heading: str, rows: list[Row], name: str) -> Column:
    cells = [notation.ABSENT if row["is_baseline"] else notation.percent(row[name]) for row in rows]
    return Column(heading, cells, NUMBER)
