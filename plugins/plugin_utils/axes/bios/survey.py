"""What the plan needs to know of a host's BIOS."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict

from ...common.config import BiosValue

REDFISH = "Redfish"
SYSFS = "firmware-attributes"
FWUPD = "fwupd"


class Rule(TypedDict, total=False):
    """What the firmware says that a setting may be. Many BMCs say nothing."""

    choices: list[str]
    lowest: int
    highest: int
    read_only: bool
    secret: bool


@dataclass(frozen=True)
class Survey:
    # As the system's DMI table has it.
    version: str | None
    # Those that can be set and put back, and the names of the rest.
    settings: dict[str, BiosValue] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    left_alone: list[str] = field(default_factory=list)
    set_through: str | None = None
    cannot_set: str | None = None
    flash_through: str | None = None
    cannot_flash: str | None = None
    lowest_version: str | None = None
    # The settings that bear on going back to an older version, read-only and ignored ones too.
    rollback_guards: dict[str, BiosValue] = field(default_factory=dict)
    # Why other `settings`, or another `version`, would keep an encrypted disk from opening.
    sealed_keys: dict[str, str] = field(default_factory=dict)
    # Whatever the next boot would change or run.
    waiting: list[str] = field(default_factory=list)
    # The journal of a run that did not put the BIOS back.
    left_over: bool = False

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)
