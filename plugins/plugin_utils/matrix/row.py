"""A row of the matrix."""

from dataclasses import dataclass, field

from ..common.config import Config


@dataclass(frozen=True)
class Row:
    """A config, and how a preset wants it fitted to each host."""

    config: Config
    # Mitigations to turn off as well, on the hosts that have them.
    also_off: list[str] = field(default_factory=list)
    # Left out, not refused, on a host that cannot give it.
    optional: bool = False
    # The preset that replaces this row with the host's own configs.
    writer: str | None = None
    # Why the host's system cannot give it. It is left out, and the plan says so.
    lacking: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class Written:
    configs: list[Config]
    notes: list[str]
    # By config, its place in an attribution: see model/ladder.py.
    parts_off: dict[str, str] = field(default_factory=dict)
