"""What a user may say on the command line where a table does not."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ...common.errors import InputError
from ...common.text import narrow
from ...common.values import choices_hint

PARAMETER, IGNORE = "parameter", "ignore"
ROLES = (
    *("config", "value", "host", "workload", "metric", "unit", "better", "boot", "round"),
    *("kernel", "cpu", "cmdline", PARAMETER, IGNORE),
)


@dataclass(frozen=True)
class Hints:
    better: str | None = None
    decimal: str | None = None
    # Pairs of a role and the heading of the column that has it.
    columns: tuple[tuple[str, str], ...] = ()
    sheet: str | None = None
    # Takes a line for the user about what was left out or kept apart.
    tell: Callable[[str], None] = lambda note: None
    # Among several tables, a heading in `columns` may be another table's.
    several_tables: bool = False
    # The names of the table's `file` and `sheet`, which can stand in for a column.
    source: Mapping[str, str] = field(default_factory=dict)

    def headings(self, role: str) -> set[str]:
        return {heading_key(heading) for own, heading in self.columns if own == role}


def heading_key(heading: str) -> str:
    return " ".join(narrow(heading).split()).casefold()


def parse_columns(typed: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """Read the values of --column."""
    pairs = []
    for text in typed:
        role, _, heading = (part.strip() for part in text.partition("="))
        if not heading:
            raise InputError(f"--column '{text}' needs the form ROLE=HEADING, such as config=Kernel")
        if role.lower() not in ROLES:
            raise InputError(f"--column ROLE=HEADING has no role '{role}'. {choices_hint(role, ROLES)}")
        pairs.append((role.lower(), heading))
    return tuple(pairs)
