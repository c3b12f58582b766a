"""A stacked bar for each host: its mitigations' parts, their intervals, and what they leave unexplained."""

from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...results.analysis.attribution import ALONE, LADDER, PART, REMAINDER, TOTAL
from ...results.analysis.run import Analysis
from ...results.samples.machines import EMULATED
from .. import fleet, notation
from ..attribution import NAMES
from . import canvas
from .canvas import INK, Plot, shorten

MOST_FIGURES = 5
# Orange means extra time. Neighbours differ in shade, and after five parts in pattern too.
COLOURS = ("#f5a860", "#b84c00", "#fbd2a5", "#e07820", "#fdeedd")
HATCHES = ("", "..", "xx")
UNEXPLAINED = {"facecolor": "white", "edgecolor": "#8a939e", "hatch": "////", "linewidth": 0}
AXIS_LABEL = "Extra time, in % of the time without mitigations"
VIEW_TITLES = {LADDER: "ladder", ALONE: "each off alone"}
BAR_HEIGHT = 0.72

Styles = dict[str, dict[str, Any]]


def draw(analysis: Analysis) -> list[Plot]:
    known = analysis.attribution.dropna(subset="cost_pct")
    parts = known.loc[known["kind"] == PART, "part"].unique()
    styles: Styles = {
        part: {"facecolor": colour, "hatch": hatch, "edgecolor": "#6e2a00", "linewidth": 0}
        for part, (hatch, colour) in zip(parts, cycle(product(HATCHES, COLOURS)), strict=False)
    }
    known = known.assign(label=fleet.label_hosts(known))
    subjects = list(known.groupby("workload", sort=False))[:MOST_FIGURES]
    return [
        _draw_figure(at, str(name), rows, styles | {"": UNEXPLAINED}) for at, (name, rows) in enumerate(subjects, 1)
    ]


def _draw_figure(number: int, workload: str, rows: pd.DataFrame, styles: Styles) -> Plot:
    hosts = rows["label"].nunique()
    dense = hosts > fleet.FEW_HOSTS
    figure = canvas.create_figure(5.2 if dense else 1.7 + 1.05 * hosts)
    (_draw_columns if dense else _draw_bars)(figure.subplots(), rows, styles)
    title = f"{shorten(fleet.label_workload(workload), 45)}: what each mitigation costs"
    canvas.add_headline(figure, title, EMULATED in {*rows["machine"]})
    shown = [part for part in styles if part in {*rows["part"]}]
    handles = [*(Patch(**styles[part]) for part in shown), Line2D([], [], color=INK, marker="D", linestyle="")]
    canvas.add_legend(figure, handles, [*(part or NAMES[REMAINDER] for part in shown), NAMES[TOTAL]])
    return canvas.export_figure(figure, f"parts-{number}", workload or "all", title, dense)


def _stack_parts(rows: pd.DataFrame) -> pd.DataFrame:
    """Add where each part's bar starts. Costs stack up from zero, and savings stack down."""
    pieces = rows[rows["kind"] != TOTAL]
    end = pieces.groupby([pieces["label"], pieces["view"], pieces["cost_pct"] < 0])["cost_pct"].cumsum()
    return pieces.assign(start=end - pieces["cost_pct"])


def _draw_bars(ax: Axes, rows: pd.DataFrame, styles: Styles) -> None:
    labels = rows["label"].unique().tolist()
    rows = rows.assign(y=2.5 * rows["label"].map(labels.index) + (rows["view"] == ALONE))
    pieces, totals = _stack_parts(rows), rows[rows["kind"] == TOTAL]
    for part, mine in pieces.groupby("part", sort=False):
        ax.barh(mine["y"], mine["cost_pct"], BAR_HEIGHT, mine["start"], **styles[str(part)])
    # Each part's interval is drawn at the end of its bar, and at its own height so that intervals do not overlap.
    by_bar = pieces.groupby("y")
    height = pieces["y"] + BAR_HEIGHT * ((by_bar.cumcount() + 0.5) / by_bar["y"].transform("size") - 0.5)
    start = pieces["start"]
    ax.hlines(height, start + pieces["ci_low_pct"], start + pieces["ci_high_pct"], color=INK, linewidth=0.8)
    ax.plot(start + pieces["cost_pct"], height, "o", color=INK, markersize=2)
    below = totals["y"] + BAR_HEIGHT / 2 + 0.12
    ax.hlines(below, totals["ci_low_pct"], totals["ci_high_pct"], color=INK, linewidth=1.4)
    ax.plot(totals["cost_pct"], below, "D", color=INK, markersize=4.5)
    names = [f"{shorten(label, 26)}, {VIEW_TITLES[view]}" for label, view in totals[["label", "view"]].to_numpy()]
    ax.set_yticks(totals["y"], names)
    sums = ax.secondary_yaxis("right")
    sums.set_yticks(totals["y"], [f"{notation.format_percent(value)}%" for value in totals["cost_pct"]])
    sums.spines["right"].set_visible(False)
    ax.set(xlim=_choose_limits(pieces, totals), ylim=(rows["y"].max() + 0.75, -0.6))
    ax.set_xlabel(AXIS_LABEL + (", with 95% intervals" if rows["ci_low_pct"].notna().any() else ""))
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.grid(axis="x")


def _choose_limits(pieces: pd.DataFrame, totals: pd.DataFrame) -> tuple[float, float]:
    """Make room for every bar. An interval from two rounds can be huge, so it may run off the edge."""

    def ends(column: str) -> "pd.Series[float]":
        return pd.Series([*(pieces["start"] + pieces[column]), *totals[column], 0.0])

    low, high = ends("cost_pct").min(), ends("cost_pct").max()
    span = max(high - low, 2.0)
    low = max(low - span / 2, min(low, ends("ci_low_pct").min()))
    high = min(high + span / 2, max(high, ends("ci_high_pct").max()))
    return low - 0.02 * span, high + 0.02 * span


def _draw_columns(ax: Axes, rows: pd.DataFrame, styles: Styles) -> None:
    """Draw a large fleet: each host's ladder as a thin column, with the interval of its total."""
    rows = rows[rows["view"] == LADDER]
    totals = rows[rows["kind"] == TOTAL].sort_values("cost_pct")
    pieces, edges = _stack_parts(rows), np.arange(len(totals) + 1)
    for part, mine in pieces.groupby("part", sort=False):
        start, cost = (
            mine.set_index("label")[name].reindex(totals["label"]).fillna(0) for name in ("start", "cost_pct")
        )
        ax.stairs(start + cost, edges, baseline=start.to_numpy(), fill=True, **styles[str(part)])
    middles = edges[:-1] + 0.5
    ax.vlines(middles, totals["ci_low_pct"], totals["ci_high_pct"], color=INK, linewidth=0.5, alpha=0.4)
    ax.plot(middles, totals["cost_pct"], "D", color=INK, markersize=2, markeredgewidth=0)
    ax.set(xlim=(0, len(totals)), ylim=_choose_limits(pieces, totals), xticks=[], ylabel=AXIS_LABEL)
    ax.set_xlabel(f"The ladders of {len(totals):,} hosts, by their total. Each host's table has its parts' intervals")
    ax.axhline(0, color=INK, linewidth=0.8)
    ax.grid(axis="y")
