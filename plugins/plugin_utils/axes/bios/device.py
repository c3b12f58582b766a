"""What the two ways to a BIOS, through its BMC and through the host itself, have in common."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...common.config import BiosValue
from ...common.errors import HostRefusedError
from .request import Image
from .survey import Survey


class FirmwareError(HostRefusedError):
    """Something went wrong, and the firmware may or may not have acted."""


class DeclinedError(FirmwareError):
    """The firmware said no, and has changed nothing."""


class Host(Protocol):
    def __call__(self, **args: Any) -> dict[str, Any]:
        """Run the module `firmware` there, or raise. An `image` is a path on the controller."""


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any]
    # What the next boot would make of them, where that can be seen.
    pending: dict[str, Any] = field(default_factory=dict)
    reboot_owed: bool = False
    messages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """How a job stands once it no longer runs."""

    failure: str | None = None
    waits_for_reset: bool = False
    # Why nothing is known of it. It may then be running, or scheduled.
    unknown: str | None = None


class Device(Protocol):
    # False if a value that was written may stay out of sight until the reboot.
    shows_pending: bool

    def survey(self, version: str | None, ignore: list[str], flashing: bool) -> Survey: ...

    def settings(self) -> Settings: ...

    def stage(self, values: Mapping[str, BiosValue]) -> str | None:
        """Have the next boot apply these, and return the job that will, if there is one."""

    def discard(self, pending: Mapping[str, BiosValue], job: str | None) -> None:
        """Take back what was staged. `pending` has those settings with their present values."""

    def flash(self, image: Image) -> str | None:
        """Hand the image over, and return the task that writes it, if there is one."""

    def wait_for_settings(self, names: Collection[str], job: str | None) -> Outcome:
        """After the reboot that should have applied them."""

    def wait_for_jobs(self) -> list[str]:
        """Wait until no job runs, and return the names of the updates that wait for a reset."""

    def wait_for_flash(self, task: str | None, rebooted: bool) -> Outcome:
        """Unless the outcome is unknown, nothing is being written when this returns, and a reboot is safe."""
