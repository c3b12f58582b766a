"""The rows of a matrix, and how one matrix serves both Linux and Windows."""

from dataclasses import dataclass, field

from ..common.config import Config


@dataclass(frozen=True)
class Row:
    """A config, and how a preset wants it fitted to each host."""

    config: Config
    # Mitigations to turn off as well, on the hosts that have them.
    also_off: list[str] = field(default_factory=list)
    # A host that cannot run this row skips it, and is not refused.
    optional: bool = False
    # The preset that replaces this row with the host's own configs.
    writer: str | None = None
    # Why the host's system cannot run this row. The row is left out, and the plan says so.
    lacking: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class Written:
    """What a generated preset gives for one host."""

    configs: list[Config]
    notes: list[str]
    # Maps each config of an attribution to the parts that it turns off. See common/ladder.py.
    parts_off: dict[str, str] = field(default_factory=dict)
