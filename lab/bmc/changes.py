"""What the lab's BMC does with PATCH, POST and DELETE. Each returns the job that it made, if any."""

from typing import Any

from . import naming, resources
from .firmware import CHOICES, MAX_DELAY, Firmware


class RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def set_pending(firmware: Firmware, body: dict[str, Any], if_match: str | None) -> str | None:
    _check_etag(firmware, if_match)
    on_reset = "@Redfish.SettingsApplyTime" in body
    if on_reset and "no_apply_time" in firmware.quirks:
        raise RefusedError(400, "The property @Redfish.SettingsApplyTime is not known.")
    if firmware.scheduled(updates=False):
        raise RefusedError(400, "Pending configuration values are already committed.")
    asked = naming.parse(firmware, body["Attributes"])
    merged = firmware.pending | asked
    locked = firmware.list_locked(firmware.settings | merged)
    if "unlocks_late" in firmware.quirks:
        locked += firmware.list_locked(firmware.settings)
    if "locked_smt" in firmware.quirks:
        locked.append(naming.SMT)
    for name, value in asked.items():
        if name in locked:
            raise RefusedError(400, f"The property {name} is read-only.")
        _check_value(firmware, name, value)
    firmware.pending = {name: value for name, value in merged.items() if value != firmware.settings[name]}
    return commit(firmware) if on_reset and "jobs" in firmware.quirks else None


def commit(firmware: Firmware) -> str:
    if firmware.scheduled(updates=False) or not firmware.pending:
        raise RefusedError(400, "There is a job already, or nothing for one to do.")
    return firmware.add_job()


def clear_pending(firmware: Firmware) -> None:
    if firmware.scheduled(updates=False):
        raise RefusedError(400, "Pending configuration values are already committed.")
    firmware.pending = {}


def delete_job(firmware: Firmware, name: str) -> None:
    if firmware.jobs.pop(name, None) is None:
        raise RefusedError(404, "There is no such job.")


def _check_etag(firmware: Firmware, if_match: str | None) -> None:
    if if_match is None:
        if {"etag_required", "etag_weak"} & set(firmware.quirks):
            raise RefusedError(428, "If-Match is required.")
    elif if_match == "*" and "ami" in firmware.quirks:
        return
    elif "etag_refused" in firmware.quirks or if_match != resources.etag(firmware):
        raise RefusedError(412, "The ETag does not match.")


def _check_value(firmware: Firmware, name: str, value: object) -> None:
    if name not in firmware.settings:
        raise RefusedError(400, f"The property {name} is unknown or read-only.")
    if type(value) is not type(firmware.settings[name]):
        raise RefusedError(400, f"The value {value} for the property {name} is of the wrong type.")
    if value not in CHOICES.get(name, range(MAX_DELAY + 1)):
        raise RefusedError(400, f"The value {value} for the property {name} is not acceptable.")
