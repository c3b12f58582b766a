"""Factorio tick by tick: a figure for each host and map, with each estimator's times above its overheads."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from ...results.analysis import estimators
from ...results.analysis.estimators import Curves
from ...results.analysis.per_tick import Comparison
from ...results.analysis.run import Analysis
from ...results.samples.machines import EMULATED
from .. import notation
from . import canvas
from .canvas import COLOURS, INK, Plot, shorten

MOST_FIGURES = 12
# With more points than this, the PNG is smaller than the SVG.
MOST_AS_LINES = 3000


def group_by_figure(analysis: Analysis) -> list[list[Comparison]]:
    found: dict[tuple[str, str, str], list[Comparison]] = {}
    for each in analysis.per_tick:
        if each.minimum or each.mean:
            found.setdefault((each.host, each.kernel, each.workload), []).append(each)
    return list(found.values())


def draw(analysis: Analysis) -> list[Plot]:
    emulated = set(analysis.rows.loc[analysis.rows["machine"] == EMULATED, "host"])
    return [
        _draw_figure(number, configs[: len(COLOURS)], configs[0].host in emulated)
        for number, configs in enumerate(group_by_figure(analysis)[:MOST_FIGURES], 1)
    ]


def _draw_figure(number: int, configs: list[Comparison], emulated: bool) -> Plot:
    first = configs[0]
    subject = f"{shorten(first.workload, 36)} on {shorten(first.host, 24)}"
    title = f"{notation.add_kernel(subject, shorten(first.kernel, 24))}: tick by tick"
    figure = canvas.create_figure(5.6)
    both = {
        "By minimum: each tick's fastest run": [each.minimum for each in configs],
        "By sum: each tick's mean over the runs": [each.mean for each in configs],
    }
    known = [(name, curves) for name, curves in both.items() if any(curves)]
    axes = figure.subplots(2, len(known), sharex=True, sharey="row", height_ratios=(3, 2), squeeze=False)
    for column, (name, curves) in enumerate(known):
        _draw_estimator(axes[0, column], axes[1, column], name, curves)
    _scale_time_axis(axes[0, 0])
    axes[1, 0].set_ylabel("Overhead (%)")
    canvas.add_headline(figure, title, emulated, "machine")
    names = [f"{first.baseline} (baseline)", *(each.config for each in configs)]
    canvas.add_legend(figure, [Line2D([], [], color=colour) for colour in (INK, *COLOURS)], names)
    return canvas.export_figure(
        figure, f"ticks-{number}", first.workload, title, first.ticks * len(names) > MOST_AS_LINES
    )


def _draw_estimator(times: Axes, overheads: Axes, title: str, configs: list[Curves | None]) -> None:
    drawn = [(curves, colour) for curves, colour in zip(configs, COLOURS, strict=False) if curves]
    times.set_title(title, loc="left", fontsize=9.5)
    overheads.set_xlabel("Tick")
    overheads.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    times.plot(drawn[0][0].base / 1e6, color=INK, linewidth=1.1)
    overheads.axhline(0, color=INK, linewidth=0.8)
    for curves, colour in drawn:
        times.plot(curves.own / 1e6, color=colour, linewidth=0.8)
        overheads.plot(curves.per_tick_pct, color=colour, linewidth=0.6, alpha=0.6)
        overheads.axhline(estimators.compute_overhead_pct([curves]), color=colour, linewidth=1.4, linestyle="--")
    means = ", ".join(f"{estimators.compute_overhead_pct([curves]):.2f}%" for curves, _ in drawn)
    overheads.set_title(shorten(f"Mean of the ticks (dashed): {means}", 60), loc="left", fontsize=9.5)
    for ax in (times, overheads):
        ax.grid(axis="y")


def _scale_time_axis(ax: Axes) -> None:
    """Use a log scale if needed. The first tick after loading is very slow, and would flatten the rest."""
    times = np.concatenate(
        [line.get_ydata() for each in ax.get_shared_y_axes().get_siblings(ax) for line in each.lines]
    )
    ax.set_ylabel("wholeUpdate (ms)")
    if times.max() > 4 * times.min():
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(NullFormatter())
