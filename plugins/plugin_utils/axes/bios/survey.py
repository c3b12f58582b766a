"""What the plan needs to know about a host's BIOS."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict

from ...common.config import BiosValue

REDFISH = "Redfish"
SYSFS = "firmware-attributes"
FWUPD = "fwupd"


class Rule(TypedDict, total=False):
    """The values that the firmware allows for a setting. Many BMCs give no rules."""

    choices: list[str]
    lowest: int
    highest: int
    read_only: bool
    secret: bool


@dataclass(frozen=True)
class Survey:
    # From the host's DMI table.
    version: str | None
    # The settings that can be set and put back. `left_alone` names all others.
    settings: dict[str, BiosValue] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    left_alone: list[str] = field(default_factory=list)
    set_through: str | None = None
    cannot_set: str | None = None
    flash_through: str | None = None
    cannot_flash: str | None = None
    lowest_version: str | None = None
    # The settings that control downgrades, including read-only and ignored ones.
    rollback_guards: dict[str, BiosValue] = field(default_factory=dict)
    # Why other `settings`, or another `version`, would keep an encrypted disk from opening.
    sealed_keys: dict[str, str] = field(default_factory=dict)
    # The pending settings and jobs that the next boot would apply.
    waiting: list[str] = field(default_factory=list)
    # True if an earlier run left its journal, and so did not put the BIOS back.
    left_over: bool = False

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)
