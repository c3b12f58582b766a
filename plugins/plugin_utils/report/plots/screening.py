"""A bar for each part of a screening, with its interval."""

from ...results.analysis.attribution import PART, REMAINDER, TOTAL
from ...results.analysis.run import Analysis
from ...results.analysis.screening import Breakdown, Screening
from ...results.analysis.verdicts import MISSING
from .. import fleet, notation
from ..answers.screening import name_cost
from . import canvas
from .attribution import BAR_HEIGHT, COLOURS, MOST_FIGURES, UNEXPLAINED, Styles
from .canvas import INK, Plot, shorten

_STYLES: Styles = {PART: {"facecolor": COLOURS[0]}, REMAINDER: UNEXPLAINED, TOTAL: {"facecolor": canvas.FAINT}}


def draw(analysis: Analysis) -> list[Plot]:
    """Draw every pool's first table before any pool's second."""
    tables = [
        (place, screening, breakdown)
        for screening in analysis.screenings
        for place, breakdown in enumerate(screening.breakdowns)
        if any(cost.verdict != MISSING for cost in breakdown.costs)
    ]
    tables.sort(key=lambda table: table[0])
    return [_draw_figure(number, *table[1:]) for number, table in enumerate(tables[:MOST_FIGURES], 1)]


def _draw_figure(number: int, screening: Screening, breakdown: Breakdown) -> Plot:
    costs = breakdown.costs
    figure = canvas.create_figure(1.3 + 0.32 * len(costs))
    ax, places = figure.subplots(), range(len(costs))
    for place, cost in enumerate(costs):
        if cost.verdict != MISSING:
            ax.barh(place, cost.cost_pct, BAR_HEIGHT, **_STYLES[cost.kind])
            ax.plot([cost.ci_low_pct, cost.ci_high_pct], [place, place], color=INK, linewidth=1)
    ax.set_yticks(places, [shorten(name_cost(cost), 26) for cost in costs])
    figures = ax.secondary_yaxis("right")
    figures.set_yticks(places, [notation.format_percent(cost.cost_pct) for cost in costs])
    figures.spines["right"].set_visible(False)
    ax.set(ylim=(len(costs) - 0.4, -0.6), xlabel="Extra time, in % of the time with every part off, with 95% intervals")
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.grid(axis="x")
    title = f"{shorten(screening.pool, 40)}: {shorten(fleet.label_workload(breakdown.workload), 40)}"
    canvas.add_headline(figure, title, screening.emulated)
    return canvas.export_figure(figure, f"screening-{number}", breakdown.workload or "all", title, dense=False)
