"""Draw every trial as a dot in an SVG path. A matplotlib figure for each host would be too slow for a fleet."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ..results.analysis.run import Analysis
from . import notation
from .tables import Table

WIDTH, HEIGHT, MARGIN = 400, 32, 10
# Dots alternate between three heights, so that equal values do not hide each other.
HEIGHTS = (16, 9, 23)


@dataclass(frozen=True)
class Strip:
    """Three paths: a row's trials, a short line at its value, and a long one at its baseline's."""

    view_box: ClassVar[str] = f"0 0 {WIDTH} {HEIGHT}"
    dots: str
    mean: str
    baseline: str


@dataclass(frozen=True)
class Dots:
    """The strips of dots next to one table."""

    # The values of the table's smallest and largest trial.
    ends: list[str]
    # For each line; None where it has no trial.
    strips: list[Strip | None]


@dataclass(frozen=True)
class Strips:
    by_row: dict[int, Strip]
    ends_by_table: dict[int, tuple[float, float]]

    def beside(self, table: Table) -> Dots | None:
        ends = self.ends_by_table.get(table.rows[0]["table"]) if table.rows else None
        if ends is None:
            return None
        return Dots(notation.format_column(list(ends)), [self.by_row.get(row["row"]) for row in table.rows])


def build(analysis: Analysis) -> Strips:
    rows, trials = analysis.rows, analysis.trials.sort_values("row", kind="stable")
    row = trials["row"].to_numpy()
    ends = trials.groupby(rows["table"].to_numpy()[row])["value"].agg(["min", "max"])
    low, high = (np.log(ends[end].reindex(rows["table"]).to_numpy()) for end in ("min", "max"))

    def position(values: "pd.Series[float]", at: "np.ndarray") -> "np.ndarray":
        span = (high - low)[at]
        share = np.where(span > 0, (np.log(values.to_numpy()) - low[at]) / np.where(span > 0, span, 1), 0.5)
        return np.asarray(np.round(MARGIN + share * (WIDTH - 2 * MARGIN)))

    x = position(trials["value"], row).astype(int).tolist()
    y = np.array(HEIGHTS)[trials.groupby("row").cumcount() % len(HEIGHTS)].tolist()
    marks = [f"M{left} {top}h0" for left, top in zip(x, y, strict=True)]
    known = np.where(rows["value"] > 0, position(rows["value"].where(rows["value"] > 0), rows.index.to_numpy()), np.nan)
    means, baselines = ([_draw_line(left, stroke) for left in known.tolist()] for stroke in ("3v26", "-9v50"))
    base = rows["base"].tolist()
    numbers, starts, sizes = (each.tolist() for each in np.unique(row, return_index=True, return_counts=True))
    by_row = {
        number: Strip(_join_marks(marks[start : start + size]), means[number], baselines[base[number]])
        for number, start, size in zip(numbers, starts, sizes, strict=True)
    }
    return Strips(by_row, dict(zip(ends.index, zip(ends["min"], ends["max"], strict=True), strict=True)))


def _draw_line(left: float, stroke: str) -> str:
    return "" if math.isnan(left) else f"M{left:.0f} {stroke}"


def _join_marks(marks: list[str]) -> str:
    # With very many dots, drop those that are in the same place. This keeps the page small.
    return "".join(marks if len(marks) <= WIDTH else dict.fromkeys(marks))
