"""Latency against load: a figure for each host and workload with an SLO, with the host's CPU use beside it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from ...results.analysis.load_curves import CurveSet
from ...results.analysis.run import Analysis
from .. import notation
from . import canvas
from .canvas import COLOURS, INK, Plot, shorten

MOST_FIGURES = 12
# Overload would squeeze the rest: the axes end at these multiples of the highest rate at SLO, and of the limit.
RATE_ROOM, LATENCY_ROOM = 1.25, 20
# Further past the rate at SLO, a line between two steps would be far from the truth.
JOINED_UP_TO = 1.05
_COLOURS = (INK, *COLOURS)
_MARKERS = "os^Dv"


def draw(analysis: Analysis) -> list[Plot]:
    shown = analysis.load_curves[:MOST_FIGURES]
    # A config has the same colour in every figure.
    configs = list({curve.config: None for each in shown for curve in each.curves})
    return [_draw_figure(number, each, configs) for number, each in enumerate(shown, 1)]


def _draw_figure(number: int, curves: CurveSet, configs: list[str]) -> Plot:
    subject = f"{shorten(curves.workload, 36)} on {shorten(curves.host, 24)}"
    title = f"{notation.add_kernel(subject, shorten(curves.kernel_label, 24))}: latency against load"
    shown = curves.curves[: len(_COLOURS) * len(_MARKERS)]
    names = [
        f"{curve.config}: {curve.rate_at_slo:,.0f}{', then errors' if curve.ended_by_errors else ''}" for curve in shown
    ]
    figure = canvas.create_figure(4.2 + 0.2 * len(names) / canvas.count_legend_columns(names))
    has_cpu = any(np.isfinite(curve.cpu_pcts).any() for curve in shown)
    widths = [3, 2] if has_cpu else [3]
    axes = figure.subplots(1, len(widths), sharex=True, width_ratios=widths, squeeze=False)[0]
    handles = []
    for curve in shown:
        lap, place = divmod(configs.index(curve.config), len(_COLOURS))
        colour, marker = _COLOURS[place], _MARKERS[lap % len(_MARKERS)]
        for ax, values in zip(axes, (curve.latencies, curve.cpu_pcts), strict=False):
            known = np.isfinite(values)
            joined = known & (curve.rates <= JOINED_UP_TO * curve.rate_at_slo)
            ax.plot(curve.rates[joined], values[joined], color=colour, linewidth=1.1)
            ax.plot(curve.rates[known], values[known], color=colour, marker=marker, markersize=3, linestyle="")
            ax.axvline(curve.rate_at_slo, color=colour, linewidth=0.8, linestyle=":")
        handles.append(Line2D([], [], color=colour, marker=marker, markersize=3))
    for ax in axes:
        ax.set_xlabel(shorten(f"Offered rate ({curves.rate_unit})", 40))
        ax.set_xlim(0, RATE_ROOM * max(curve.rate_at_slo for curve in shown))
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.grid(axis="y")
    _scale_latency_axis(axes[0], curves)
    if has_cpu:
        axes[1].set(ylabel="The host's CPU use (%)", ylim=(0, 102))
    canvas.add_headline(figure, title, curves.emulated, "machine")
    canvas.add_legend(figure, handles, names, "Rate at SLO (dotted)")
    return canvas.export_figure(figure, f"load-{number}", curves.workload, title, False)


def _scale_latency_axis(ax: Axes, curves: CurveSet) -> None:
    latencies = np.concatenate([*(curve.latencies for curve in curves.curves), [curves.limit]])
    low, high = latencies.min() / 1.5, min(1.5 * latencies.max(), LATENCY_ROOM * curves.limit)
    ax.set(yscale="log", ylim=(low, high))
    ax.set_ylabel(shorten(f"{curves.metric} ({curves.unit})" if curves.unit else curves.metric, 40))
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.axhline(curves.limit, color=INK, linewidth=0.8, linestyle="--")
    ax.text(0.01, curves.limit, "limit", transform=ax.get_yaxis_transform(), va="bottom")
