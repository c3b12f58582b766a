"""The fleet's overview table, with a row for each host or CPU and a column for each config."""

import re

import pandas as pd

from ..common.text import count, some
from ..results.analysis.layout import label_kernels
from ..results.analysis.membership import find_disputed_configs
from ..results.analysis.run import Analysis
from ..results.analysis.summaries import ALL_WORKLOADS
from . import notation
from .tables import NUMBER, Column, Table

# Up to this many hosts are shown one by one.
FEW_HOSTS = 25
MOST_SERIES = 8


def label_overview(overview: pd.DataFrame) -> pd.DataFrame:
    """Add two columns: `series` names the config and its baseline, and `label` the host and kernel."""
    series = overview["config"]
    if overview["baseline"].nunique() > 1:
        series = series + " vs " + overview["baseline"]
    return overview.assign(series=series, label=label_hosts(overview))


def label_hosts(rows: pd.DataFrame) -> list[str]:
    return list(map(notation.label_host, rows["host"].tolist(), label_kernels(rows).tolist()))


def label_workload(workload: str) -> str:
    return "All workloads" if workload == ALL_WORKLOADS else workload


def name_baseline(overview: pd.DataFrame) -> str:
    baselines = overview["baseline"].unique()
    return f"'{baselines[0]}'" if len(baselines) == 1 else "each host's baseline"


def build_table(analysis: Analysis) -> Table | None:
    """Tabulate the overheads over all workloads by host, or by CPU for a large fleet."""
    shown = label_overview(analysis.summaries.query("not is_baseline")).dropna(subset="overhead_pct")
    if shown["label"].nunique() < 2:
        return None
    workloads = analysis.rows["workload"].unique()
    workload = str(workloads[0]) if len(workloads) == 1 else ALL_WORKLOADS
    series = shown["series"].unique()[:MOST_SERIES].tolist()
    by_host = shown["label"].nunique() <= FEW_HOSTS
    if not by_host and shown["pool_id"].nunique() < shown["label"].nunique():
        return None  # the pools have tables of their own
    groups = sorted(
        shown.groupby("label" if by_host else "cpu", sort=False), key=lambda pair: -pair[1]["host"].nunique()
    )
    largest = groups[:FEW_HOSTS]
    names = [
        str(name) if by_host else f"{name or 'All'!s} ({count(group['host'].nunique(), 'host')})"
        for name, group in largest
    ]
    columns = [Column("Host" if by_host else "CPU", names)]
    for each in series:
        columns.append(
            Column(each, [_format_cell(group[group["series"] == each], by_host) for _, group in largest], NUMBER)
        )
    what = ", median and range"
    if by_host:
        what = ", with its 95% interval" if shown["ci_low_pct"].notna().any() else ""
    notes = []
    if disputed := find_disputed_configs(analysis.rows, analysis.rows):
        notes.append(f"{some([*map(repr, disputed)])}: the name stands for other settings on some hosts.")
    if len(groups) > FEW_HOSTS:
        notes.append(f"Only the {FEW_HOSTS} largest groups are shown.")
    if shown["series"].nunique() > MOST_SERIES:
        notes.append(f"Only the first {MOST_SERIES} configs are shown.")
    return Table(f"{label_workload(workload)}: overhead (%) against {name_baseline(shown)}{what}", columns, notes)


def _format_cell(rows: pd.DataFrame, by_host: bool) -> str:
    if rows.empty:
        return notation.ABSENT
    figures = rows["overhead_pct"]
    bounds = (rows["ci_low_pct"].iloc[0], rows["ci_high_pct"].iloc[0]) if by_host else (figures.min(), figures.max())
    return notation.format_with_interval(figures.median(), *bounds)


def shorten_cpu_name(name: str) -> str:
    """Remove trade marks, the clock speed and filler words from a CPU's name."""
    return " ".join(re.sub(r"\((R|TM)\)|\b(CPU|Processor|\d+-Core)\b|@.*", " ", name).split()) or name
