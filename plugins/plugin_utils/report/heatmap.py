"""The fleet heat map: hosts down, workloads and configs across. Every cell also has its number."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from ..common.text import count
from ..results.analysis.run import Analysis
from ..results.analysis.verdicts import INCONCLUSIVE, NEGLIGIBLE
from . import fleet, notation

MOST_COLUMNS = 48
# With more columns than this, their headings are turned on their side.
MOST_UPRIGHT = 9
# Overheads in percent at which the shade deepens.
STEPS = (1, 3, 10, 30, 100)

# The text, and the CSS classes.
Cell = tuple[str, str]


@dataclass(frozen=True)
class Line:
    label: str
    # None for a group's median.
    host: str | None
    cells: list[Cell]
    stands_out: bool = False


@dataclass(frozen=True)
class HeatMap:
    workloads: list[tuple[str, int]]
    series: list[str]
    lines: list[Line]
    columns_left_out: int
    against: str

    @property
    def brief(self) -> list[Line]:
        """Return the lines of the groups, and of the hosts that stand out from their group."""
        return [line for line in self.lines if line.host is None or line.stands_out]

    @property
    def has_medians(self) -> bool:
        return any(line.host is None and line.cells for line in self.lines)

    @property
    def wide(self) -> bool:
        return len(self.series) > MOST_UPRIGHT


def build(analysis: Analysis) -> HeatMap | None:
    overview = fleet.label_overview(analysis)
    if overview["overhead_pct"].isna().all():
        return None
    pairs = overview[["workload", "series"]].drop_duplicates()
    pairs = pairs.iloc[np.argsort(pd.factorize(pairs["workload"])[0], kind="stable")]
    columns = pd.MultiIndex.from_frame(pairs[:MOST_COLUMNS])
    column = columns.get_indexer(pd.MultiIndex.from_frame(overview[["workload", "series"]]))
    shown, column = overview[column >= 0], column[column >= 0]
    hosts = shown.drop_duplicates("machine_id").sort_values("machine_id")
    line = pd.Index(hosts["machine_id"]).get_indexer(pd.Index(shown["machine_id"]))
    values = np.full((len(hosts), len(columns)), np.nan)
    verdicts = np.full(values.shape, "", dtype=object)
    values[line, column] = shown["overhead_pct"]
    # A value without an interval was not tested, so it is not marked as inconclusive.
    verdicts[line, column] = shown["verdict"].where(shown["ci_low_pct"].notna(), "")

    odd = set(analysis.standouts["name"])
    lines = []
    for cpu, group in hosts.reset_index(drop=True).groupby("cpu", sort=False):
        if len(hosts) > 1 and (cpu or len(hosts) > fleet.FEW_HOSTS):
            sums_up = len(group) > 1 or len(hosts) > fleet.FEW_HOSTS
            medians = pd.DataFrame(values[group.index]).median().tolist() if sums_up else []
            label = f"{fleet.shorten_cpu_name(str(cpu)) or 'All'}, {count(group['host'].nunique(), 'host')}"
            lines.append(Line(label, None, [_shade_cell(value, "") for value in medians], cpu in odd))
        for at, label, host in zip(group.index, group["label"], group["host"], strict=True):
            lines.append(Line(label, host, list(map(_shade_cell, values[at].tolist(), verdicts[at])), host in odd))
    workloads = [(fleet.label_workload(name), len(list(run))) for name, run in groupby(columns.get_level_values(0))]
    series = columns.get_level_values(1).tolist()
    return HeatMap(workloads, series, lines, len(pairs) - len(columns), fleet.name_baseline(overview))


def _shade_cell(value: float, verdict: str) -> Cell:
    if verdict == INCONCLUSIVE:
        return f"{notation.format_percent(value)}?", "q"
    depth = 0 if verdict == NEGLIGIBLE else sum(abs(value) >= step for step in STEPS)
    return notation.format_percent(value), f"{'s' if value > 0 else 'f'}{depth}" if depth else ""
