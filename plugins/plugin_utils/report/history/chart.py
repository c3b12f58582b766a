"""One workload of one pool over time: its baseline's result, each config's overhead, and the changes in state."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ...results.history.series import Series
from ...results.history.timeline import VERSIONS, History, Pool
from ...results.samples.machines import EMULATED
from .. import notation
from ..plots import canvas
from ..plots.canvas import Plot
from .data import convert_level

# With more changes than this, the lines have no labels. The table of changes has them all.
MOST_LABELS = 14
# An axis spans at least this many percent, so that noise does not look like a change.
LEAST_SPAN_PCT = 10


def draw_chart(pool: Pool, workload: str, history: History) -> Plot:
    own = [series for series in pool.series if series.subject.workload == workload]
    names = [*dict.fromkeys(map(_name_config, own))][: len(canvas.COLOURS)]
    panels: dict[str, list[Series]] = {}
    for series in sorted((each for each in own if _name_config(each) in names), key=lambda e: bool(e.subject.baseline)):
        panels.setdefault(_label_axis(series), []).append(series)
    days = np.array([dates.date2num(run.date) for run in history.runs])  # type: ignore[no-untyped-call]
    title = f"{canvas.shorten(workload, 40)} in {canvas.shorten(pool.label, 50)}"
    with canvas.apply_style():
        figure = canvas.create_figure(1.2 + 1.9 * len(panels))
        grid = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        handles: dict[str, Artist] = {}
        for axes, (label, members) in zip(grid, panels.items(), strict=True):
            for series in members:
                name = _name_config(series)
                handles[name] = _draw_series(axes, series, days, canvas.COLOURS[names.index(name)])
            _finish_panel(axes, label, bool(members[0].subject.baseline))
            _mark_changes(axes, pool, days, with_labels=axes is grid[0])
        locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
        grid[-1].xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        canvas.add_headline(figure, title, pool.key.machine == EMULATED)
        canvas.add_legend(figure, [handles[name] for name in names], names)
        return canvas.export_figure(figure, "history", workload, title, dense=False)


def _name_config(series: Series) -> str:
    return notation.add_kernel(series.subject.config, series.subject.kernel)


def _label_axis(series: Series) -> str:
    subject, conditions = series.subject, series.conditions
    if subject.baseline:
        return f"Overhead (%) against\n{canvas.shorten(subject.baseline, 24)}"
    unit = f" ({canvas.shorten(conditions.unit, 12)})" if conditions.unit else ""
    return f"{canvas.shorten(subject.metric, 20)}{unit}\n{conditions.better} is better"


def _draw_series(axes: Axes, series: Series, days: np.ndarray, colour: str) -> Artist:
    """Draw a dot for each run, and a line at the level between each two steps."""
    own = days[series.runs]
    levels: Sequence[float] = [float(series.levels.values.mean())]
    if series.steps:
        levels = [series.steps[0].before, *(step.after for step in series.steps)]
    bounds = [0, *(step.at for step in series.steps), len(own)]
    heights = [
        convert_level(series, level) for level, (a, b) in zip(levels, pairwise(bounds), strict=True) for _ in own[a:b]
    ]
    axes.step(own, heights, where="post", color=colour, linewidth=1.4, alpha=0.6)
    return axes.plot(own, [convert_level(series, each) for each in series.levels.values], "o", color=colour, ms=4)[0]


def _finish_panel(axes: Axes, label: str, is_overhead: bool) -> None:
    if is_overhead:
        axes.axhline(0, color=canvas.INK, linewidth=0.6)
    low, high = axes.get_ylim()
    middle = (low + high) / 2
    half = max(high - low, LEAST_SPAN_PCT * (1 if is_overhead else middle / 100)) / 2
    axes.set(ylabel=label, ylim=(middle - half, middle + half))
    axes.grid(axis="y")


def _mark_changes(axes: Axes, pool: Pool, days: np.ndarray, with_labels: bool) -> None:
    marks = {
        run: "\n".join(what for what in VERSIONS if any(each.what == what for each in change.state)) or "State"
        for run, change in pool.changes.items()
        if change.state
    }
    for run, label in marks.items():
        axes.axvline(days[run], color=canvas.INK, linewidth=0.7, linestyle=":")
        if with_labels and len(marks) <= MOST_LABELS:
            place = axes.get_xaxis_transform()
            axes.text(days[run], 1.02, label, transform=place, ha="center", va="bottom", size=8)
