"""What the plan needs to know about a host's BIOS."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

from ....module_utils.firmware.attributes import strip_notes
from ...common.config import BiosValue

REDFISH = "Redfish"
SYSFS = "firmware-attributes"
FWUPD = "fwupd"


class Condition(TypedDict):
    """A comparison of another setting with a value. `test` is a key of `dependencies.TESTS`."""

    name: str
    test: str
    value: BiosValue


class Forced(TypedDict):
    case: list[Condition]
    value: BiosValue


class Rule(TypedDict, total=False):
    """The values that the firmware allows for a setting. Many BMCs give no rules."""

    choices: list[str]
    lowest: int
    highest: int
    read_only: bool
    secret: bool
    # Its name in the BIOS's menu, if that is another.
    title: str
    # The cases in which other settings make it read-only, or set it. A case applies if all its conditions hold.
    locked_if: list[list[Condition]]
    forced_if: list[Forced]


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
    # Whose kinds of image file its BMC takes, if that is known, and up to which size.
    image_vendor: str | None = None
    max_image_bytes: int | None = None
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
        survey = cls(**stored)
        if survey.set_through != SYSFS:
            return survey
        # An earlier release recorded a ThinkStation's values together with their choices.
        plain = {name: strip_notes(value) for name, value in survey.settings.items() if isinstance(value, str)}
        return replace(survey, settings=survey.settings | plain)
