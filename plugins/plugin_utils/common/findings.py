"""The result of one check in a proof."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    text: str
    # A caveat is shown to the user, but does not void the trial.
    caveat: bool = False
