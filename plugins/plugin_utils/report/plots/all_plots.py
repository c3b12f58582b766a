"""Every figure of one report."""

from dataclasses import dataclass
from pathlib import Path

from ...results.analysis.run import Analysis
from . import attribution, canvas, load_curves, overhead, screening, ticks
from .canvas import Plot


@dataclass(frozen=True)
class Plots:
    overhead: list[Plot]
    screening: list[Plot]
    attribution: list[Plot]
    ticks: list[Plot]
    ticks_left_out: int
    load_curves: list[Plot]

    def write(self, folder: Path) -> None:
        folder.mkdir()
        for plot in (*self.overhead, *self.screening, *self.attribution, *self.ticks, *self.load_curves):
            (folder / f"{plot.stem}.png").write_bytes(plot.png)
            (folder / f"{plot.stem}.svg").write_bytes(plot.svg)


def draw(analysis: Analysis) -> Plots:
    with canvas.apply_style():
        by_tick = ticks.draw(analysis)
        left_out = len(ticks.group_by_figure(analysis)) - len(by_tick)
        return Plots(
            overhead.draw(analysis),
            screening.draw(analysis),
            attribution.draw(analysis),
            by_tick,
            left_out,
            load_curves.draw(analysis),
        )
