"""One answer, before it takes a format."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from .. import notation
from ..findings import Finding
from ..hosts import Table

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
    title: str, rows: list[dict[str, str]], numbers: tuple[str, ...], prose: tuple[str, ...] = (), *notes: str
) -> Table:
    """From rows that map headings to cells. A column that is empty throughout is left out."""
    shown = rows[:MOST_ROWS]
    headings = [heading for heading in rows[0] if any(row[heading] for row in shown)]
    cut = [f"The JSON has {len(rows) - MOST_ROWS:,} more rows."] * (len(rows) > MOST_ROWS)
    return Table(
        title,
        headings,
        [[row[heading] for heading in headings] for row in shown],
        [heading in numbers for heading in headings],
        [*notes, *cut],
        prose=tuple(at for at, heading in enumerate(headings) if heading in prose),
    )


def known(value: float) -> float | None:
    return None if math.isnan(value) else value


def with_interval(value: float, low: float, high: float) -> str:
    return notation.percent(value) + ("" if math.isnan(low) else f" ({notation.interval(low, high)})")
