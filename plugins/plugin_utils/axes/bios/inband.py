"""Read, set and flash a BIOS from the host: firmware-attributes for settings, and fwupd for versions.

On Windows, `windows_updater` gives the answers of the vendor's tools the same shape.
"""

from collections.abc import Collection, Mapping
from typing import Any

from ...common.config import BiosValue
from . import attributes, rollback
from .device import DeclinedError, FirmwareError, FirmwareModule, Outcome, Settings
from .request import Image
from .survey import FWUPD, SYSFS, Survey


class InBand:
    shows_pending = False
    offline_flash = None

    def __init__(self, host: FirmwareModule, seen: Mapping[str, Any], password: str | None) -> None:
        """`seen` is what the module `firmware` returned in this boot."""
        self._host, self._password = host, password
        self._sysfs = seen["attributes"]

    def survey(self, version: str | None, ignore: list[str], flashing: bool) -> Survey:
        now = self.settings()
        rules = self._sysfs["rules"] if self._sysfs else {}
        kept = attributes.select_restorable(now.values, rules, ignore)
        cannot_set = self._explain_cannot_set()
        fwupd = self._host(fwupd=True)["fwupd"] if flashing else {}
        problem = fwupd.get("problem")
        waiting = ["BIOS settings"] if now.reboot_owed else []
        if fwupd.get("waiting"):
            waiting.append("a firmware update")
        return Survey(
            version,
            kept,
            attributes.select_rules(now.values, rules, kept),
            sorted(now.values.keys() - kept.keys()),
            set_through=None if cannot_set else SYSFS,
            cannot_set=cannot_set,
            flash_through=FWUPD if fwupd and not problem else None,
            cannot_flash=problem and f"it has no sidelab_bmc, and {problem}",
            lowest_version=fwupd.get("lowest"),
            rollback_guards=rollback.select_guards(now.values),
            waiting=waiting,
        )

    def settings(self) -> Settings:
        if self._sysfs is None:
            return Settings({})
        return Settings(self._sysfs["values"], reboot_owed=self._sysfs["pending_reboot"])

    def stage(self, values: Mapping[str, BiosValue]) -> None:
        if problem := self._explain_cannot_set():
            raise DeclinedError(problem, code="cannot-set")
        result = self._host(settings=dict(values), password=self._password)
        if result["refusal"]:
            kind = FirmwareError if result["changed"] else DeclinedError
            raise kind(result["refusal"], code="setting-refused")

    def discard(self, pending: Mapping[str, BiosValue], job: str | None) -> None:
        """Do nothing. The kernel cannot take a value back, so the next `stage` overwrites it."""

    def flash(self, image: Image) -> None:
        if refusal := self._host(image=image.path, sha256=image.sha256)["refusal"]:
            raise DeclinedError(refusal, code="image-refused")

    def wait_for_settings(self, names: Collection[str], job: str | None) -> Outcome:
        return Outcome()

    def wait_for_jobs(self) -> list[str]:
        return []

    def wait_for_flash(self, task: str | None, rebooted: bool) -> Outcome:
        """Read the result from fwupd. Nothing runs now: the firmware writes the image during the boot."""
        return Outcome(self._host(fwupd=True)["fwupd"].get("failure") if rebooted else None)

    def _explain_cannot_set(self) -> str | None:
        if self._sysfs is None:
            return (
                "it has no sidelab_bmc, and its kernel offers no /sys/class/firmware-attributes. "
                "Give its BMC, or load its maker's driver (dell-wmi-sysman, think-lmi or hp-bioscfg)"
            )
        if self._sysfs.get("problem"):
            return str(self._sysfs["problem"])
        if self._sysfs["lock"] == "password" and self._password is None:
            return "its BIOS settings are locked with a password. Give it as sidelab_bios_password"
        if self._sysfs["lock"] not in (None, "password"):
            return f"its BIOS settings are locked with a {self._sysfs['lock']}. Change the lock to a password"
        return None
