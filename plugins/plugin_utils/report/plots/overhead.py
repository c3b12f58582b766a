"""The fleet's graphs. However many hosts there are, matplotlib draws at most MOST_FIGURES."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ...results.analysis.run import Analysis
from ...results.analysis.summaries import ALL_WORKLOADS
from ...results.samples.machines import EMULATED
from .. import fleet, notation
from . import canvas
from .canvas import COLOURS, INK, Plot, shorten

MOST_FIGURES = 7
MOST_PANELS = 4
MOST_LABELLED_POINTS = 110
MOST_NAMED = 5
# Shapes repeat the distinction that the colours make.
MARKERS = "osD^vPX*"
_OVER_LINES = {"color": "white", "pad": 0.5}
AXIS_LABEL = "Overhead (%): extra time for the same work"


def draw(analysis: Analysis) -> list[Plot]:
    overview = fleet.label_overview(analysis.overview).dropna(subset="overhead_pct")
    series = overview["series"].unique()[: fleet.MOST_SERIES].tolist()
    left_out = overview["series"].nunique() - len(series)
    overview = overview[overview["series"].isin(series)]
    if overview.empty:
        return []
    if overview["host"].nunique() == 1:
        # One host has room for its workloads side by side.
        shown = overview[
            overview["workload"].isin(overview["workload"].unique()[: MOST_LABELLED_POINTS // len(series)])
        ]
        subjects = [(overview["host"].iloc[0], shown.assign(label=shown["workload"].map(fleet.label_workload)))]
    else:
        groups = list(overview.groupby("workload", sort=False))[:MOST_FIGURES]
        subjects = [(fleet.label_workload(str(name)), rows.assign(label=rows["host"])) for name, rows in groups]
    named = analysis.standouts.loc[analysis.standouts["kind"] == "host", "name"].tolist()[:MOST_NAMED]
    return [_draw_figure(at, subject, rows, series, named, left_out) for at, (subject, rows) in enumerate(subjects, 1)]


def _draw_figure(
    number: int, subject: str, rows: pd.DataFrame, series: list[str], named: list[str], left_out: int
) -> Plot:
    panels = _split_panels(rows)
    lines = sum(panel["label"].nunique() for _, panel in panels)
    dense = lines * len(series) > MOST_LABELLED_POINTS or lines > 2 * fleet.FEW_HOSTS
    legend_lines = math.ceil(len(series) / canvas.count_legend_columns(series))
    if dense:
        figure = canvas.create_figure(4.8 + 0.2 * legend_lines)
        sizes = [max(panel["label"].nunique(), lines / 5) for _, panel in panels]
        axes = figure.subplots(1, len(panels), sharey=True, squeeze=False, width_ratios=sizes).ravel()
        for ax, (_, panel) in zip(axes, panels, strict=True):
            _draw_sorted_hosts(ax, panel, series, named)
        axes[0].set(ylim=_choose_limits(rows), ylabel=AXIS_LABEL)
    else:
        height = 1.2 + 0.2 * legend_lines + 0.3 * len(panels) + lines * (0.17 * len(series) + 0.17)
        figure = canvas.create_figure(height)
        sizes = [panel["label"].nunique() for _, panel in panels]
        axes = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=sizes).ravel()
        for ax, (_, panel) in zip(axes, panels, strict=True):
            _draw_labelled_points(ax, panel, series, _choose_limits(rows))
        axes[-1].set_xlabel(AXIS_LABEL + (", with 95% intervals" if rows["ci_low_pct"].notna().any() else ""))
    for ax, (kernel, _) in zip(axes, panels, strict=True):
        ax.set_title(kernel, loc="left", fontsize=9.5)
    title = f"{shorten(subject, 45)}: overhead against {shorten(fleet.name_baseline(rows), 36)}"
    canvas.add_headline(figure, title, EMULATED in {*rows["machine"]})
    handles = [Line2D([], [], color=colour, marker=marker) for colour, marker in zip(COLOURS, MARKERS, strict=True)]
    canvas.add_legend(figure, handles, series, f"{left_out} more in the tables" if left_out else None)
    name = "all" if rows["workload"].iloc[0] == ALL_WORKLOADS else subject
    return canvas.export_figure(figure, str(number), name, title, dense)


def _split_panels(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Make a panel for each kernel. The rarest kernels share the last panel."""
    kernels = rows["kernel"].value_counts(sort=False).sort_values(ascending=False, kind="stable").index.tolist()
    if len(kernels) == 1:
        return [("", rows)]
    own = kernels if len(kernels) <= MOST_PANELS else kernels[: MOST_PANELS - 1]
    panels = [(f"Kernel {shorten(kernel or 'not given', 26)}", rows[rows["kernel"] == kernel]) for kernel in own]
    rest = rows[~rows["kernel"].isin(own)]
    return (
        [*panels, ("Other kernels", rest.assign(label=rest["label"] + ", " + rest["kernel"]))] if len(rest) else panels
    )


def _choose_limits(rows: pd.DataFrame) -> tuple[float, float]:
    """Make room for every point. An interval from two trials can be huge, so it may run off the edge."""
    low, high = min(0.0, rows["overhead_pct"].min()), max(0.0, rows["overhead_pct"].max())
    span = max(high - low, 10.0)
    low = max(low - span, float(np.fmin(low, rows["ci_low_pct"].min())))
    high = min(high + span, float(np.fmax(high, rows["ci_high_pct"].max())))
    span = max(high - low, 2.0)
    return low - 0.03 * span, low + 1.1 * span


def _draw_labelled_points(ax: Axes, rows: pd.DataFrame, series: list[str], limits: tuple[float, float]) -> None:
    labels = rows.sort_values("cpu", kind="stable")["label"].unique().tolist()
    step = 1 / (len(series) + 1)
    for number, name in enumerate(series):
        mine = rows[rows["series"] == name]
        y = mine["label"].map(labels.index).to_numpy(float) + (number - (len(series) - 1) / 2) * step
        ax.barh(y, mine["overhead_pct"], 0.8 * step, color=COLOURS[number], alpha=0.22, linewidth=0)
        ax.hlines(y, mine["ci_low_pct"], mine["ci_high_pct"], color=COLOURS[number], linewidth=1.5)
        ax.plot(mine["overhead_pct"], y, MARKERS[number], color=COLOURS[number], markersize=5.5)
        ends = np.clip(np.fmax(mine["ci_high_pct"], mine["overhead_pct"]), 0, limits[1] - 0.07 * np.ptp(limits))
        for end, height, value in zip(ends, y, mine["overhead_pct"], strict=True):
            ax.annotate(
                notation.format_percent(value),
                (end, height),
                (6, 0),
                textcoords="offset points",
                va="center",
                size=8.5,
                bbox=_OVER_LINES,
            )
    ax.set_yticks(range(len(labels)), [shorten(label, 32) for label in labels])
    ax.set(xlim=limits, ylim=(len(labels) - 0.5, -0.5))
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.grid(axis="x")


def _draw_sorted_hosts(ax: Axes, rows: pd.DataFrame, series: list[str], named: list[str]) -> None:
    hosts = rows.groupby("label").agg(cpu=("cpu", "first"), mean=("overhead_pct", "mean"))
    hosts = hosts.assign(group=hosts.groupby("cpu")["mean"].transform("median")).sort_values(["group", "cpu", "mean"])
    place = pd.Series(np.arange(len(hosts)), hosts.index)
    for number, name in enumerate(series):
        mine = rows[rows["series"] == name]
        x = mine["label"].map(place).to_numpy(float)
        # One line with gaps draws far quicker than a line for each host.
        ends = np.column_stack([mine["ci_low_pct"], mine["ci_high_pct"], np.full(len(x), np.nan)])
        ax.plot(np.repeat(x, 3), ends.ravel(), color=COLOURS[number], linewidth=0.6, alpha=0.3)
        ax.plot(x, mine["overhead_pct"], MARKERS[number], color=COLOURS[number], markersize=3, markeredgewidth=0)
    for label in (name for name in named if name in place):
        own = rows.loc[rows["label"] == label, "overhead_pct"]
        side = "right" if place[label] > len(hosts) / 2 else "left"
        point = (place[label], own.max())
        ax.plot(*point, "o", markersize=8, markerfacecolor="none", markeredgecolor=INK)
        ax.annotate(shorten(label, 24), point, (0, 6), textcoords="offset points", ha=side, size=8.5, weight="bold")
    bands = place.groupby(hosts["cpu"], sort=False).agg(["min", "max"])
    for first, last in bands.iloc[1 : 4 * fleet.FEW_HOSTS : 2].itertuples(index=False):
        ax.axvspan(first - 0.5, last + 0.5, color=INK, alpha=0.05, linewidth=0)
    wide = bands[(bands["max"] - bands["min"] + 1 >= len(hosts) / 14) & (bands.index != "")]
    names = [shorten(fleet.shorten_cpu_name(str(cpu)), 26) for cpu in wide.index]
    ax.set_xticks(wide.mean(axis=1), names, rotation=25, ha="right", rotation_mode="anchor", size=8.5)
    order = "CPU and overhead" if len(bands) > 1 else "overhead"
    ax.set_xlabel(f"{len(hosts):,} hosts, by {order}")
    ax.axhline(0, color=INK, linewidth=0.8)
    ax.grid(axis="y")
