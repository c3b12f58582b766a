"""What all figures share: their style, headline and legend, and their files."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from ...common.text import one_line

FILE_PREFIX = "overhead-"
WIDTH_INCHES = 9
# These tell configs apart. Green, red, yellow, orange and blue have other meanings: see templates/shell.css.
COLOURS = ("#7B3294", "#1B9E9E", "#7A5C3E", "#E377C2", "#777777", "#3F1D5C", "#8C8C2B", "#B8A2DE")
INK, FAINT = "#1c2430", "#dfe3e8"
STYLE = {
    # A config named $x$ must not be typeset as a formula.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sidelab",
    "font.size": 9.5,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), FAINT),
}


@dataclass(frozen=True)
class Plot:
    stem: str
    title: str
    png: bytes
    svg: bytes
    # True if it has thousands of points. The page then embeds the PNG, which is smaller.
    dense: bool


@contextmanager
def apply_style() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # A missing glyph is harmless in the SVG, which uses the reader's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def create_figure(height: float) -> Figure:
    return Figure((WIDTH_INCHES, height), layout="constrained")


def add_headline(figure: Figure, title: str, emulated: bool, subject: str = "machines") -> None:
    warning = f"\nEmulated {subject}: not what a CPU pays" if emulated else ""
    figure.suptitle(title + warning, x=0.01, ha="left", weight="bold", size=11)


def add_legend(figure: Figure, handles: Sequence[Artist], series: list[str], title: str | None = None) -> None:
    drawn = figure.legend(
        handles[: len(series)],
        [" "] * len(series),
        loc="outside lower center",
        ncols=count_legend_columns(series),
        frameon=False,
        title=title,
    )
    # Set afterwards, because matplotlib drops a label that starts with an underscore.
    for text, name in zip(drawn.get_texts(), series, strict=True):
        text.set_text(shorten(name, 52))


def count_legend_columns(series: list[str]) -> int:
    return max(2, min(4, 100 // (max(map(len, series)) + 6)))


def shorten(text: str, most: int) -> str:
    """Cut from the middle, because host names differ at their start and configs at their end."""
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - 1) // 2 :]}"


def export_figure(figure: Figure, place: str, subject: str, title: str, dense: bool) -> Plot:
    """Render a figure as PNG and SVG. `place` makes the file name unique, and `subject` makes it readable."""
    slug = re.sub(r"[^a-z0-9]+", "-", subject.lower())[:40]
    return Plot(
        f"{FILE_PREFIX}{place}-{slug}".rstrip("-"),
        title,
        _save_figure(figure, "png"),
        _save_figure(figure, "svg"),
        dense,
    )


def _save_figure(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
    # The layout is worked out once, for the first format.
    figure.set_layout_engine("none")
    return buffer.getvalue()
