"""The command-line options that say how to read a table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ...common.errors import InputError
from ...common.text import narrow
from ...common.values import choices_hint

PARAMETER, IGNORE = "parameter", "ignore"
ROLES = (
    *("config", "value", "host", "workload", "metric", "unit", "better", "boot", "round"),
    *("pool", "kernel", "cpu", "cmdline", PARAMETER, IGNORE),
)


@dataclass(frozen=True)
class Hints:
    better: str | None = None
    decimal: str | None = None
    # Pairs of a role and the heading of the column that has it.
    columns: tuple[tuple[str, str], ...] = ()
    sheet: str | None = None
    # Called with a line for the user, about what was left out or kept apart.
    tell: Callable[[str], None] = lambda note: None
    # With several tables, a heading in `columns` need not be in every one of them.
    several_tables: bool = False
    # The names of the table's `file` and `sheet`. Either can serve as the config.
    source: Mapping[str, str] = field(default_factory=dict)

    def headings(self, role: str) -> set[str]:
        return {normalise_heading(heading) for own, heading in self.columns if own == role}


def normalise_heading(heading: str) -> str:
    return " ".join(narrow(heading).split()).casefold()


def parse_columns(typed: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """Read the values of --column."""
    pairs = []
    for text in typed:
        role, _, heading = (part.strip() for part in text.partition("="))
        if not heading:
            raise InputError(f"--column '{text}' needs the form ROLE=HEADING, such as config=Kernel", code="bad-format")
        if role.lower() not in ROLES:
            raise InputError(
                f"--column ROLE=HEADING has no role '{role}'. {choices_hint(role, ROLES)}", code="unknown-role"
            )
        pairs.append((role.lower(), heading))
    return tuple(pairs)
