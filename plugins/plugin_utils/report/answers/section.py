"""One answer, before it takes a format."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ..findings import Finding
from ..tables import NUMBER, PROSE, TEXT, Column, Table

# A table for people ends here. The JSON has every row.
MOST_ROWS = 40


@dataclass(frozen=True)
class Section:
    # Its key in overhead.json, and its anchor on the page.
    key: str
    title: str
    sentences: list[str]
    tables: list[Table]
    notes: list[str]
    data: Mapping[str, object]
    # What it adds to the report's opening.
    findings: list[Finding] = field(default_factory=list)


def table(
    title: str,
    rows: list[dict[str, str]],
    *,
    numbers: Collection[str] = (),
    prose: Collection[str] = (),
    notes: Iterable[str] = (),
) -> Table:
    """From rows that map headings to cells. A column that is empty throughout is left out."""
    kinds = dict.fromkeys(numbers, NUMBER) | dict.fromkeys(prose, PROSE)
    columns = [Column(name, [row[name] for row in rows[:MOST_ROWS]], kinds.get(name, TEXT)) for name in rows[0]]
    cut = [f"The JSON has {len(rows) - MOST_ROWS:,} more rows."] * (len(rows) > MOST_ROWS)
    return Table(title, [column for column in columns if any(column.cells)], [*notes, *cut])
