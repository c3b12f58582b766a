"""The content of a report section, independent of any format."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ..findings import Finding
from ..flame_graph import Frame
from ..tables import NUMBER, PROSE, TEXT, Column, Table

# A table shows at most this many rows. The JSON has every row.
MOST_ROWS = 40
# Up to this many pools get a table each.
MOST_POOLS = 12
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Section:
    """One section. report.md and report.html show its text and tables, and overhead.json has its `data`.

    The terminal's screen has its `printed` and its cautions, as far as they fit.
    A command prints all of it with `cli.options.show`.
    """

    # Its key in overhead.json, and its anchor on the page.
    key: str
    title: str
    sentences: list[str]
    tables: list[Table]
    notes: list[str]
    data: Mapping[str, object] | Sequence[Mapping[str, object]]
    # Sentences for the list of findings at the top of the report.
    findings: list[Finding] = field(default_factory=list)
    # Further keys of overhead.json.
    more_data: Mapping[str, object] = field(default_factory=dict)
    # Sentences that the terminal prints under the title, in place of the tables.
    printed: list[str] = field(default_factory=list)
    # Empty, or one for each table. Only the page shows them.
    flame_graphs: list[Frame] = field(default_factory=list)
    # True if it has nothing to tell. Only overhead.json has it then.
    is_empty: bool = False


def split_by_pool(items: Sequence[_Item], find_pool: Callable[[_Item], str]) -> dict[str, list[_Item]]:
    """Group the lines of a table by pool. With very many pools, they stay together under the empty name."""
    found = defaultdict(list)
    for item in items:
        found[find_pool(item)].append(item)
    return found if len(found) <= MOST_POOLS else {"": [*items]}


def build_table(
    title: str,
    rows: list[dict[str, str]],
    *,
    numbers: Collection[str] = (),
    prose: Collection[str] = (),
    notes: Iterable[str] = (),
    pool: str = "",
) -> Table:
    """Build a table from rows that map headings to cells. Leave out a column that is completely empty."""
    kinds = dict.fromkeys(numbers, NUMBER) | dict.fromkeys(prose, PROSE)
    columns = [Column(name, [row[name] for row in rows[:MOST_ROWS]], kinds.get(name, TEXT)) for name in rows[0]]
    if len(rows) > MOST_ROWS:
        notes = [*notes, f"The JSON has {len(rows) - MOST_ROWS:,} more rows."]
    return Table(title, [column for column in columns if any(column.cells)], list(notes), pool=pool)
