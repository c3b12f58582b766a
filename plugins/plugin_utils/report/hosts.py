"""Each host's part of a report, ready for any format."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from ..analysis.per_tick import Comparison
from ..analysis.run import Analysis
from ..analysis.suspects import Suspicion
from ..evidence.dataset import Dataset, Gap, HostRecord
from ..model.metric import HIGHER
from ..model.text import count, some
from ..samples.machines import EMULATED, VIRTUAL
from . import notation

MACHINE_NOTES = {
    EMULATED: "Emulated machine: these timings show Sidelab working, not what a CPU pays.",
    VIRTUAL: "Virtual machine: the hypervisor's own mitigations are in every row, and are not measured.",
}
STATUS_WORDS = {
    "refused": "Left out",
    "lost": "Lost",
    "not_stock": "Not back in its stock state",
    "drained": "Not back in service",
    "running": "Not yet proven back in its stock state",
    "stopped": "Not yet proven back in its stock state",
}
NUMBER_HEADINGS = ("Change (%)", "Overhead (%)", "95% interval", "Trials")

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """One Cyberus-style table: headings, cells and footnotes as plain text."""

    title: str
    headings: list[str]
    cells: list[list[str]]
    right_aligned: list[bool]
    notes: list[str]
    # The analysis rows behind the cells; none for a summary.
    rows: list[Row] = field(default_factory=list)
    # The columns whose text may be folded.
    prose: tuple[int, ...] = ()


@dataclass
class HostSection:
    name: str
    cpu: str = ""
    kernels: list[str] = field(default_factory=list)
    machine: str = ""
    record: HostRecord | None = None
    tables: list[Table] = field(default_factory=list)
    suspicions: list[Suspicion] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    precision: str = ""

    @property
    def subtitle(self) -> str:
        return ", ".join(filter(None, [self.cpu, *(f"kernel {kernel}" for kernel in self.kernels if kernel)]))

    @property
    def trouble(self) -> str:
        if self.record is None or self.record.status == "stock":
            return ""
        words = STATUS_WORDS.get(self.record.status, self.record.status)
        return f"{words}: {self.record.detail.rstrip('.')}." if self.record.detail else f"{words}."

    @property
    def has_gaps(self) -> bool:
        return bool(self.trouble or self.gaps)

    @property
    def remarks(self) -> list[str]:
        found = [MACHINE_NOTES[self.machine]] if self.machine in MACHINE_NOTES else []
        if self.record:
            configs = defaultdict(list)
            for config, caveats in self.record.caveats.items():
                for caveat in caveats:
                    configs[caveat].append(f"'{config}'")
            found += [f"In {some(names)}, {caveat}." for caveat, names in configs.items()]
            found += [f"{note[0].upper()}{note[1:]}." for note in self.record.notes]
        return found + [self.precision] * bool(self.precision)


def describe_gap(gap: Gap) -> str:
    which = f", round{'s' * (len(set(gap.rounds)) > 1)} {notation.rounds(gap.rounds)}" if gap.rounds else ""
    return f"'{gap.config}'{which}: {gap.cause}{' (run again, with success)' * gap.made_good}"


def sections(dataset: Dataset, analysis: Analysis) -> list[HostSection]:
    """Hosts with the same CPU come together."""
    found = {name: HostSection(name, record=record) for name, record in dataset.hosts.items()}
    summaries = defaultdict(list)
    for row in _records(analysis.summaries):
        summaries[row["machine_id"]].append(row)
    several_kernels = analysis.rows.groupby("host")["kernel"].nunique() > 1
    for machine, of_machine in groupby(_records(analysis.rows.reset_index()), lambda row: row["machine_id"]):
        rows = list(of_machine)
        host, kernel = rows[0]["host"], rows[0]["kernel"]
        section = found.setdefault(host, HostSection(host))
        section.cpu, section.machine = rows[0]["cpu"], rows[0]["machine"]
        section.kernels.append(kernel)
        suffix = f", kernel {kernel}" if several_kernels[host] else ""
        section.tables += [_table(list(table), suffix) for _, table in groupby(rows, lambda row: row["table"])]
        if len(summaries[machine]) > 1 and summaries[machine][0]["workloads"] > 1:
            section.tables.append(_summary(summaries[machine], suffix))
    for (host, kernel), comparisons in groupby(analysis.per_tick, lambda each: (each.host, each.kernel)):
        suffix = f", kernel {kernel}" if kernel and several_kernels.get(host, True) else ""
        found.setdefault(host, HostSection(host)).tables.append(_per_tick(list(comparisons), suffix))
    for suspicion in analysis.suspicions:
        found[suspicion.host].suspicions.append(suspicion)
    for gap in dataset.gaps:
        found[gap.host].gaps.append(gap)
    cpus = {cpu: place for place, cpu in enumerate(dict.fromkeys(section.cpu for section in found.values()))}
    return sorted(found.values(), key=lambda section: (not section.tables, cpus[section.cpu]))


def _records(table: Any) -> list[Row]:
    names = list(table.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*(table[name].tolist() for name in names), strict=True)]


def _table(rows: list[Row], suffix: str) -> Table:
    first = rows[0]
    columns = {"Configuration": [row["config"] for row in rows]}
    if any(row["cmdline"] for row in rows):
        columns["Command Line"] = [row["cmdline"] for row in rows]
    # The space keeps a metric named like another heading apart from it.
    value_heading = f"{first['metric']} ({first['unit']})" if first["unit"] else f"{first['metric']} "
    if first["metric"].replace(" ", "").isalpha() and first["metric"].islower():
        value_heading = value_heading[0].upper() + value_heading[1:]
    columns[value_heading] = notation.column([row["value"] for row in rows])
    if first["better"] == HIGHER:
        columns["Change (%)"] = _unless_baseline(rows, "change_pct")
    columns |= _overhead_columns(rows)
    columns["Trials"] = [str(row["trials"]) for row in rows]
    columns["Verdict"] = [row["verdict"] for row in rows]
    configs = defaultdict(list)
    for row in rows:
        if row["note"]:
            configs[row["note"]].append(f"'{row['config']}'")
    notes = [f"{some(names)}: {note}." for note, names in configs.items()]
    title = f"{first['workload']}{suffix}: {first['metric']}, {first['better']} is better"
    return _from_columns(title, columns, notes, rows, value_heading)


def _summary(rows: list[Row], suffix: str) -> Table:
    columns = {"Configuration": [row["config"] for row in rows], **_overhead_columns(rows)}
    columns["Verdict"] = [row["verdict"] for row in rows]
    return _from_columns(f"Geometric mean of {count(rows[0]['workloads'], 'workload')}{suffix}", columns, [], [], "")


def _per_tick(comparisons: list[Comparison], suffix: str) -> Table:
    names = [each.workload or "All maps" for each in comparisons]
    cells = [
        [each.config, name, f"{each.ticks:,}" if each.ticks else notation.ABSENT, f"{each.runs:,}"]
        for each, name in zip(comparisons, names, strict=True)
    ]
    concerned = defaultdict(list)
    for row, each, name in zip(cells, comparisons, names, strict=True):
        row += [f"{each.baseline_runs:,}", *map(notation.fine_percent, (each.minimum_pct, each.sum_pct))]
        for note in each.notes if each.workload else []:
            concerned[each.config, note].append(name)
    notes = [f"'{config}' on {some(maps, 3)}: {note}." for (config, note), maps in concerned.items()]
    return Table(
        f"Factorio tick by tick{suffix}: overhead against '{comparisons[0].baseline}'",
        ["Configuration", "Map", "Ticks", "Runs", "Baseline's runs", "By minimum (%)", "By sum (%)"],
        cells,
        [False, False, *[True] * 5],
        [*notes, "Each figure is the mean of the ticks' ratios. Ticks are not trials, and give no interval."],
    )


def _overhead_columns(rows: list[Row]) -> dict[str, list[str]]:
    columns = {"Overhead (%)": _unless_baseline(rows, "overhead_pct")}
    intervals = [notation.interval(row["ci_low_pct"], row["ci_high_pct"]) for row in rows]
    return columns | {"95% interval": intervals} if any(intervals) else columns


def _unless_baseline(rows: list[Row], name: str) -> list[str]:
    return [notation.ABSENT if row["is_baseline"] else notation.percent(row[name]) for row in rows]


def _from_columns(title: str, columns: dict[str, list[str]], notes: list[str], rows: list[Row], value: str) -> Table:
    cells = [list(row) for row in zip(*columns.values(), strict=True)]
    right = [heading == value or heading in NUMBER_HEADINGS for heading in columns]
    return Table(title, [heading.strip() for heading in columns], cells, right, notes, rows)
