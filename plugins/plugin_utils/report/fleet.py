"""The fleet at a glance: hosts or CPU groups down, configs across."""

import re

import pandas as pd

from ..common.text import count
from ..results.analysis.layout import kernel_labels
from ..results.analysis.run import Analysis
from ..results.analysis.summaries import ALL_WORKLOADS
from . import notation
from .tables import NUMBER, Column, Table

# Up to here, hosts are shown one by one.
FEW_HOSTS = 25
MOST_SERIES = 8


def labelled(analysis: Analysis) -> pd.DataFrame:
    """The overview, with a `series` for each config and its baseline, and a `label` for each host and kernel."""
    overview = analysis.overview
    series = overview["config"]
    if overview["baseline"].nunique() > 1:
        series = series + " vs " + overview["baseline"]
    return overview.assign(series=series, label=host_labels(overview))


def host_labels(rows: pd.DataFrame) -> list[str]:
    return list(map(notation.host_label, rows["host"].tolist(), kernel_labels(rows).tolist()))


def workload_title(workload: str) -> str:
    return "All workloads (geometric mean)" if workload == ALL_WORKLOADS else workload


def against(overview: pd.DataFrame) -> str:
    baselines = overview["baseline"].unique()
    return f"'{baselines[0]}'" if len(baselines) == 1 else "each host's baseline"


def table(analysis: Analysis) -> Table | None:
    """The headline overheads by host, or for a large fleet by CPU."""
    overview = labelled(analysis).dropna(subset="overhead_pct")
    if overview["label"].nunique() < 2:
        return None
    workload = overview["workload"].iloc[0]
    shown = overview[overview["workload"] == workload]
    series = shown["series"].unique()[:MOST_SERIES].tolist()
    by_host = shown["label"].nunique() <= FEW_HOSTS
    groups = sorted(
        shown.groupby("label" if by_host else "cpu", sort=False), key=lambda pair: -pair[1]["host"].nunique()
    )
    largest = groups[:FEW_HOSTS]
    names = [
        str(name) if by_host else f"{name or 'All'} ({count(group['host'].nunique(), 'host')})"
        for name, group in largest
    ]
    columns = [Column("Host" if by_host else "CPU", names)]
    for each in series:
        columns.append(Column(each, [_cell(group[group["series"] == each], by_host) for _, group in largest], NUMBER))
    what = ", with its 95% interval" * bool(shown["ci_low_pct"].notna().any()) if by_host else ", median and range"
    notes = [f"Only the {FEW_HOSTS} largest groups are shown."] * (len(groups) > FEW_HOSTS)
    notes += [f"Only the first {MOST_SERIES} configs are shown."] * (shown["series"].nunique() > MOST_SERIES)
    return Table(f"{workload_title(workload)}: overhead (%) against {against(shown)}{what}", columns, notes)


def _cell(rows: pd.DataFrame, by_host: bool) -> str:
    if rows.empty:
        return notation.ABSENT
    figures = rows["overhead_pct"]
    bounds = (rows["ci_low_pct"].iloc[0], rows["ci_high_pct"].iloc[0]) if by_host else (figures.min(), figures.max())
    return notation.with_interval(figures.median(), *bounds)


def cpu_model(name: str) -> str:
    """A CPU's name without the trade marks and filler that its maker puts round it."""
    return " ".join(re.sub(r"\((R|TM)\)|\b(CPU|Processor|\d+-Core)\b|@.*", " ", name).split()) or name
