"""Each host's tables of results: one for each metric, their summary, and Factorio's ticks."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import attrgetter, itemgetter

from ..axes import windows
from ..common.metric import HIGHER
from ..common.text import count, some
from ..results.analysis.layout import label_kernels
from ..results.analysis.per_tick import Comparison
from ..results.analysis.run import Analysis
from . import notation
from .tables import NUMBER, SETTINGS, TEXT, Column, Row, Table, list_rows


def build_tables(analysis: Analysis, windows_hosts: Collection[str]) -> dict[str, list[Table]]:
    """Build the tables of each host."""
    found = defaultdict(list)
    summaries = defaultdict(list)
    for row in list_rows(analysis.summaries):
        summaries[row["machine_id"]].append(row)
    rows = list_rows(analysis.rows.assign(kernel_label=label_kernels(analysis.rows)).reset_index(names="row"))
    for (machine, host, kernel), machine_rows in groupby(rows, itemgetter("machine_id", "host", "kernel_label")):
        for _, table in groupby(machine_rows, itemgetter("table")):
            found[host].append(_tabulate_metric(list(table), host in windows_hosts))
        if len(summaries[machine]) > 1 and summaries[machine][0]["workloads"] > 1:
            found[host].append(_tabulate_summary(summaries[machine], kernel))
    labels = {(row["host"], row["kernel"]): row["kernel_label"] for row in rows}
    for (host, kernel), comparisons in groupby(analysis.per_tick, attrgetter("host", "kernel")):
        found[host].append(_tabulate_per_tick(list(comparisons), labels.get((host, kernel), kernel)))
    return found


def _tabulate_metric(rows: list[Row], on_windows: bool) -> Table:
    first = rows[0]
    columns = [_build_column("Configuration", rows, "config")]
    if any(row["cmdline"] for row in rows):
        switches = on_windows or any(row["cmdline"].startswith(windows.SUMMARY_START) for row in rows)
        columns.append(_build_column("Switches" if switches else "Command Line", rows, "cmdline", SETTINGS))
    columns.append(Column(_name_value_column(first), notation.format_column([row["value"] for row in rows]), NUMBER))
    if first["better"] == HIGHER:
        columns.append(_build_percent_column("Change (%)", rows, "change_pct"))
    columns += [
        *_build_overhead_columns(rows),
        _build_column("Trials", rows, "trials", NUMBER),
        _build_column("Verdict", rows, "verdict"),
    ]
    configs = defaultdict(list)
    for row in rows:
        if row["note"]:
            configs[row["note"]].append(f"'{row['config']}'")
    subject = notation.add_kernel(first["workload"], first["kernel_label"])
    return Table(
        f"{subject}: {first['metric']}, {first['better']} is better",
        columns,
        [f"{some(names)}: {note}." for note, names in configs.items()],
        rows,
    )


def _name_value_column(row: Row) -> str:
    metric: str = row["metric"]
    if metric.replace(" ", "").isalpha() and metric.islower():
        metric = metric.capitalize()
    return f"{metric} ({row['unit']})" if row["unit"] else metric


def _tabulate_summary(rows: list[Row], kernel: str) -> Table:
    return Table(
        notation.add_kernel(f"Geometric mean of {count(rows[0]['workloads'], 'workload')}", kernel),
        [
            _build_column("Configuration", rows, "config"),
            *_build_overhead_columns(rows),
            _build_column("Verdict", rows, "verdict"),
        ],
    )


def _tabulate_per_tick(comparisons: list[Comparison], kernel: str) -> Table:
    maps = defaultdict(list)
    for each in comparisons:
        for note in each.notes if each.workload else []:
            maps[each.config, note].append(each.workload)
    notes = [f"'{config}' on {some(names, 3)}: {note}." for (config, note), names in maps.items()]
    return Table(
        f"{notation.add_kernel('Factorio tick by tick', kernel)}: overhead against '{comparisons[0].baseline}'",
        [
            Column("Configuration", [each.config for each in comparisons]),
            Column("Map", [each.workload or "All maps" for each in comparisons]),
            Column("Ticks", [f"{each.ticks:,}" if each.ticks else notation.ABSENT for each in comparisons], NUMBER),
            Column("Runs", [f"{each.runs:,}" for each in comparisons], NUMBER),
            Column("Baseline's runs", [f"{each.baseline_runs:,}" for each in comparisons], NUMBER),
            Column("By minimum (%)", [notation.format_fine_percent(each.minimum_pct) for each in comparisons], NUMBER),
            Column("By sum (%)", [notation.format_fine_percent(each.sum_pct) for each in comparisons], NUMBER),
        ],
        [*notes, "Each figure is the mean of the ticks' ratios. Ticks are not trials, and give no interval."],
    )


def _build_column(heading: str, rows: list[Row], name: str, kind: str = TEXT) -> Column:
    return Column(heading, [str(row[name]) for row in rows], kind)


def _build_overhead_columns(rows: list[Row]) -> Iterator[Column]:
    yield _build_percent_column("Overhead (%)", rows, "overhead_pct")
    intervals = [notation.format_interval(row["ci_low_pct"], row["ci_high_pct"]) for row in rows]
    if any(intervals):
        yield Column("95% interval", intervals, NUMBER)


def _build_percent_column(heading: str, rows: list[Row], name: str) -> Column:
    cells = [notation.ABSENT if row["is_baseline"] else notation.format_percent(row[name]) for row in rows]
    return Column(heading, cells, NUMBER)
