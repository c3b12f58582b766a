"""The interface to a BIOS. `redfish` implements it through the BMC, and `inband` through the host itself."""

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


class FirmwareModule(Protocol):
    def __call__(self, **args: Any) -> dict[str, Any]:
        """Run the module `firmware` on the host, or raise. The argument `image` is a path on the controller."""


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any]
    # The values that the next boot will change, if the firmware shows them.
    pending: dict[str, Any] = field(default_factory=dict)
    reboot_owed: bool = False
    messages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """The state of a job that has ended, waits for a reset, or cannot be read."""

    failure: str | None = None
    waits_for_reset: bool = False
    # Why the job cannot be read. It may be running or scheduled.
    unknown: str | None = None

    def require_known(self) -> None:
        if self.unknown:
            raise FirmwareError(
                f"{self.unknown}. When it does, run ansible-playbook sidelab.fleet.restore", code="job-unknown"
            )


class OfflineFlash(Protocol):
    """The steps after the upload, on a BMC that writes the BIOS only while its host is off."""

    def shut_down(self) -> bool:
        """Ask the host to shut down. Return whether it has."""

    def start(self) -> str | None:
        """Start writing the uploaded image. Return the task that does so, if the BMC names one."""

    def switch_on(self) -> bool:
        """Switch the host on. Return whether it was off."""


class Device(Protocol):
    # False if the firmware may not show a new value until after the reboot.
    shows_pending: bool

    @property
    def offline_flash(self) -> OfflineFlash | None: ...

    def survey(self, version: str | None, ignore: list[str], flashing: bool) -> Survey: ...

    def settings(self) -> Settings: ...

    def stage(self, values: Mapping[str, BiosValue]) -> str | None:
        """Set these values for the next boot. Return the job that will apply them, if there is one."""

    def discard(self, pending: Mapping[str, BiosValue], job: str | None) -> None:
        """Take back what was staged. `pending` has those settings with their present values."""

    def flash(self, image: Image) -> str | None:
        """Send the image to the firmware. Return the task that writes it, if there is one."""

    def wait_for_settings(self, names: Collection[str], job: str | None) -> Outcome:
        """Wait until staged settings are applied. Call this after the reboot."""

    def wait_for_jobs(self) -> list[str]:
        """Wait until no job runs, and return the names of the updates that wait for a reset."""

    def wait_for_flash(self, task: str | None, rebooted: bool) -> Outcome:
        """Wait until the firmware is not being written. A reboot is then safe, unless the outcome is unknown."""
