"""A pool's heat map: hosts down, workloads and configs across. Every cell also has its number."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from ..results.analysis.verdicts import INCONCLUSIVE, NEGLIGIBLE
from . import fleet, notation
from .notation import Estimate
from .tables import Row

MOST_COLUMNS = 48
# With more columns than this, their headings are turned on their side.
MOST_UPRIGHT = 9
# Overheads in percent at which the shade deepens.
STEPS = (1, 3, 10, 30, 100)

# The text, and the CSS classes.
Cell = tuple[str, str]


@dataclass(frozen=True)
class Line:
    host: str
    cells: list[Cell]
    stands_out: bool


@dataclass(frozen=True)
class HeatMap:
    workloads: list[tuple[str, int]]
    configs: list[str]
    # The pool's own line. Each cell has its interval.
    means: list[tuple[Cell, str]]
    lines: list[Line]
    columns_left_out: int

    @property
    def is_short(self) -> bool:
        return len(self.lines) <= fleet.FEW_HOSTS

    @property
    def is_wide(self) -> bool:
        return len(self.configs) > MOST_UPRIGHT


def build(pool_rows: Sequence[Row], host_rows: Sequence[Row], standouts: Collection[str]) -> HeatMap | None:
    """Return None for a single host, whose figures are the pool's."""
    cells: dict[str, dict[tuple[str, str], Cell]] = defaultdict(dict)
    for row in host_rows:
        cells[row["host"]][row["workload"], row["config"]] = _shade_cell(Estimate.from_row(row))
    if len(cells) < 2:
        return None
    means = {(row["workload"], row["config"]): Estimate.from_row(row) for row in pool_rows}
    columns = list(means)[:MOST_COLUMNS]
    return HeatMap(
        [(fleet.label_workload(name), len(list(run))) for name, run in groupby(name for name, _ in columns)],
        [config for _, config in columns],
        [(_shade_cell(means[column]), means[column].interval) for column in columns],
        [
            Line(host, [own.get(column, (notation.ABSENT, "")) for column in columns], host in standouts)
            for host, own in cells.items()
        ],
        len(means) - len(columns),
    )


def _shade_cell(estimate: Estimate) -> Cell:
    text = notation.format_percent(estimate.value)
    # A value without an interval was not tested, so it is not marked as inconclusive.
    if estimate.verdict == INCONCLUSIVE and estimate.interval:
        return f"{text}?", "q"
    depth = 0 if estimate.verdict == NEGLIGIBLE else sum(abs(estimate.value) >= step for step in STEPS)
    return text, f"{'s' if estimate.value > 0 else 'f'}{depth}" if depth else ""
