"""A config: one named machine state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Config:
    name: str
    # None leaves the stock line as it is. A list, even an empty one, replaces its mitigation options.
    cmdline: list[str] | None = None
    per_process: list[str] = field(default_factory=list)
    # The statuses that each named vulnerability may have.
    expect: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["name"], stored["cmdline"], stored["per_process"], stored["expect"])

    @property
    def summary(self) -> str:
        """What the table's Command Line column shows."""
        line = "(stock)" if self.cmdline is None else " ".join(self.cmdline) or "(kernel defaults)"
        if not self.per_process:
            return line
        switches = f"prctl: {', '.join(self.per_process)}"
        return switches if self.cmdline is None else f"{line} + {switches}"
