"""A game's time for each tick, over several runs of the same ticks."""

from collections.abc import Sequence
from dataclasses import dataclass

# The metrics under which these travel in a table of samples.
MINIMUM, SUM = "wholeUpdate, minimum of runs", "wholeUpdate, sum of runs"


@dataclass(frozen=True)
class Ticks:
    """Nanoseconds, in the order of the ticks."""

    runs: int
    minimum: Sequence[float]
    total: Sequence[float]


def combined(parts: Sequence[Ticks]) -> Ticks:
    return Ticks(
        sum(part.runs for part in parts),
        [min(times) for times in zip(*(part.minimum for part in parts), strict=True)],
        [sum(times) for times in zip(*(part.total for part in parts), strict=True)],
    )
