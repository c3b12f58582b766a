"""The report as plain text."""

import shutil
import textwrap
import unicodedata
from collections.abc import Iterator
from itertools import zip_longest

from ..common.text import one_line
from . import fleet
from .answers.section import Section
from .content import Content
from .hosts import HostSection, describe_gap
from .tables import NUMBER, PROSE, SETTINGS, Table

GUTTER = " | "
# These kinds of column are folded to fit the terminal, but no narrower than this.
NARROWEST_FOLDED = {SETTINGS: 40, PROSE: 30}
NARROWEST_TERMINAL, USUAL_WIDTH = 80, 132


def terminal_width() -> int:
    return max(shutil.get_terminal_size((USUAL_WIDTH, 0)).columns, NARROWEST_TERMINAL)


def answer(section: Section) -> str:
    width = terminal_width()
    lines = [line for table in section.tables for line in (*_table(table, width), "")]
    lines += [line for note in section.notes for line in _folded(note, width, "  ")]
    lines += [""] * bool(section.notes)
    return "\n".join([*lines, *(line for sentence in section.sentences for line in _folded(sentence, width, "* "))])


def render(content: Content, width: int) -> str:
    lines: list[str] = []
    few = len(content.hosts) <= fleet.FEW_HOSTS
    for host in content.hosts:
        if few or host.trouble:
            lines += ["", *_host(host, width, with_tables=few)]
    if overview := fleet.table(content.analysis):
        lines += ["", *_table(overview, width)]
    if not few:
        lines += ["", "Each host's tables are in report.html and report-hosts.md."]
    lines.append("")
    for finding in content.findings:
        lines += _folded(finding.text, width, "! " if finding.kind == "alarm" else "* ")
    return "\n".join(lines) + "\n"


def _host(host: HostSection, width: int, with_tables: bool) -> Iterator[str]:
    yield one_line(f"== {host.name}{f' ({host.subtitle})' if host.subtitle else ''}")
    for remark in filter(None, [host.trouble, *host.remarks]):
        yield from _folded(remark, width, "   ")
    if not with_tables:
        return
    for table in host.tables:
        yield from ["", *_table(table, width)]
    problems = [f"No number: {describe_gap(gap)}" for gap in host.gaps]
    problems += [f"Warning: {suspicion.cause} {suspicion.remedy}" for suspicion in host.suspicions]
    if problems:
        yield ""
    for problem in problems:
        yield from _folded(problem, width, "   ")


def _table(table: Table, width: int) -> Iterator[str]:
    headings = tuple(column.heading for column in table.columns)
    kinds = [column.kind for column in table.columns]
    grid = [[[one_line(cell)] for cell in line] for line in [headings, *table.lines]]
    _fold_cells(grid, kinds, width)
    widths = _widths(grid)
    yield one_line(table.title)
    for number, row in enumerate(grid):
        for parts in zip_longest(*row, fillvalue=""):
            yield GUTTER.join(map(_padded, parts, widths, kinds)).rstrip()
        if number == 0:
            yield "-+-".join("-" * each for each in widths)
    for note in table.notes:
        yield from _folded(note, width, "  ")


def _fold_cells(grid: list[list[list[str]]], kinds: list[str], width: int) -> None:
    """Folded columns share what room the others leave, and a narrow one passes on what it does not need."""
    columns = [at for at, kind in enumerate(kinds) if kind in NARROWEST_FOLDED]
    widths = _widths(grid)
    room = width - sum(each for at, each in enumerate(widths) if at not in columns) - len(GUTTER) * (len(widths) - 1)
    for done, at in enumerate(sorted(columns, key=widths.__getitem__)):
        share = max(NARROWEST_FOLDED[kinds[at]], room // (len(columns) - done))
        room -= min(share, widths[at])
        for row in grid:
            row[at] = textwrap.wrap(row[at][0], share, break_long_words=False, break_on_hyphens=False) or [""]


def _widths(grid: list[list[list[str]]]) -> list[int]:
    return [max(_cells(line) for cell in column for line in cell) for column in zip(*grid, strict=True)]


def _cells(text: str) -> int:
    """How many of a terminal's cells a text takes."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _padded(text: str, width: int, kind: str) -> str:
    padding = " " * (width - _cells(text))
    return padding + text if kind == NUMBER else text + padding


def _folded(text: str, width: int, prefix: str) -> list[str]:
    wrapper = textwrap.TextWrapper(width, prefix, " " * len(prefix), break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(one_line(text))
