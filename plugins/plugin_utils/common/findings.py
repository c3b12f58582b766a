"""What every part of a proof yields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    text: str
    # A caveat is worth reading, but leaves the trial's numbers standing.
    caveat: bool = False
