"""A table of plain text, before it takes a format."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .records import Row

# What a column holds decides how it is aligned, and whether it may be folded.
TEXT, NUMBER, PROSE, SETTINGS = "text", "number", "prose", "settings"


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    kind: str = TEXT


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    notes: Sequence[str] = ()
    # The analysis's row behind each line, where there is one.
    rows: list[Row] = field(default_factory=list)

    @property
    def lines(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))
