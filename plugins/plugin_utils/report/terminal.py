"""Tables and sentences as plain text that fits the terminal."""

import shutil
import textwrap
import unicodedata
from collections.abc import Iterator
from itertools import zip_longest

from ..common.text import one_line
from .answers.section import Section
from .tables import NUMBER, PROSE, SETTINGS, Table

GUTTER = " | "
# These kinds of column are folded to fit the terminal, but no narrower than this.
NARROWEST_FOLDED = {SETTINGS: 40, PROSE: 30}
NARROWEST_TERMINAL, USUAL_WIDTH = 80, 132


def find_width() -> int:
    return max(shutil.get_terminal_size((USUAL_WIDTH, 0)).columns, NARROWEST_TERMINAL)


def render_section(section: Section) -> str:
    width = find_width()
    lines = [line for table in section.tables for line in (*render_table(table, width), "")]
    lines += [line for note in section.notes for line in wrap(note, width, "  ")]
    if section.notes:
        lines.append("")
    return "\n".join([*lines, *(line for sentence in section.sentences for line in wrap(sentence, width, "* "))])


def render_table(table: Table, width: int) -> Iterator[str]:
    headings = tuple(column.heading for column in table.columns)
    kinds = [column.kind for column in table.columns]
    grid = [[[one_line(cell)] for cell in line] for line in [headings, *table.lines]]
    _fold_cells(grid, kinds, width)
    widths = _measure_columns(grid)
    yield one_line(table.title)
    for number, row in enumerate(grid):
        for parts in zip_longest(*row, fillvalue=""):
            yield GUTTER.join(map(_pad, parts, widths, kinds)).rstrip()
        if number == 0:
            yield "-+-".join("-" * each for each in widths)
    for note in table.notes:
        yield from wrap(note, width, "  ")


def _fold_cells(grid: list[list[list[str]]], kinds: list[str], width: int) -> None:
    """Wrap the columns of long text. They share the width that the other columns leave, the narrowest first."""
    columns = [at for at, kind in enumerate(kinds) if kind in NARROWEST_FOLDED]
    widths = _measure_columns(grid)
    room = width - sum(each for at, each in enumerate(widths) if at not in columns) - len(GUTTER) * (len(widths) - 1)
    for done, at in enumerate(sorted(columns, key=widths.__getitem__)):
        share = max(NARROWEST_FOLDED[kinds[at]], room // (len(columns) - done))
        room -= min(share, widths[at])
        for row in grid:
            row[at] = textwrap.wrap(row[at][0], share, break_long_words=False, break_on_hyphens=False) or [""]


def _measure_columns(grid: list[list[list[str]]]) -> list[int]:
    return [max(_measure_text(line) for cell in column for line in cell) for column in zip(*grid, strict=True)]


def _measure_text(text: str) -> int:
    """Return the width of a text in a terminal, where some characters take two cells and some none."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _pad(text: str, width: int, kind: str) -> str:
    padding = " " * (width - _measure_text(text))
    return padding + text if kind == NUMBER else text + padding


def wrap(text: str, width: int, prefix: str) -> list[str]:
    wrapper = textwrap.TextWrapper(width, prefix, " " * len(prefix), break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(one_line(text))
