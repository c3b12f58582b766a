"""A finding: one or two plain sentences that a report opens with."""

from dataclasses import dataclass

# In the order in which they are shown.
ALARM, RESULT, CAUTION = KINDS = ("alarm", "result", "caution")


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
