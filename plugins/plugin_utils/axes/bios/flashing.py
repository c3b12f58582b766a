"""One flash, from the upload until the host runs the new version. Any process can continue it from the journal."""

from collections.abc import Mapping
from typing import Any

from . import versions
from .device import DeclinedError, Device, FirmwareError, OfflineFlash, Outcome
from .journal import Flash, Journal, Record
from .request import Image


class FlashFailedError(FirmwareError):
    """The flash has ended, and the host does not run the new version."""


def start(device: Device, journal: Journal, record: Record, image: Image, boot_id: str) -> None:
    """Record the flash in the journal, then send the image. Only a clear refusal removes the record again."""
    image.verify()
    record.flash = Flash(
        image.version, image.sha256, boot_id, offline_step="uploaded" if device.offline_flash else None
    )
    journal.write(record)
    try:
        record.flash.task = device.flash(image)
    except DeclinedError as error:
        record.flash = None
        raise FlashFailedError(f"BIOS {image.version} was not flashed: {error}", code=error.code) from None
    finally:
        journal.write(record)


def needs_reboot(device: Device, journal: Journal, record: Record, seen: Mapping[str, Any]) -> bool:
    """Wait for the flash in progress, if any. Return False once the host runs its version."""
    flash = record.flash
    if flash is None:
        return False
    rebooted = seen["boot_id"] != flash.boot_id
    if flash.offline_step and device.offline_flash:
        flash.boot_id, rebooted = seen["boot_id"], False
        outcome = _write_offline(device, device.offline_flash, journal, record, flash)
    else:
        outcome = device.wait_for_flash(flash.task, rebooted)
    problem = None
    if rebooted and versions.same(seen["version"], flash.version) and not outcome.waits_for_reset:
        record.last_written = flash.sha256
    elif outcome.unknown:
        raise FirmwareError(
            f"BIOS {flash.version} may still be flashed: {outcome.unknown}. "
            "Do not reset the host. When the BMC shows its jobs again, run ansible-playbook sidelab.fleet.restore",
            code="flash-unknown",
        )
    elif outcome.failure and outcome.waits_for_reset:
        raise FirmwareError(
            f"flashing BIOS {flash.version} failed ({outcome.failure}), and another job waits for the next reset. "
            "Cancel that job in the BMC. Then run ansible-playbook sidelab.fleet.restore",
            code="job-waiting",
        )
    elif outcome.failure:
        problem = f"flashing BIOS {flash.version} failed: {outcome.failure}"
    elif not rebooted:
        return True
    elif not flash.second_boot:
        # Some firmware writes the image in one boot, and runs it in the next.
        flash.boot_id, flash.second_boot = seen["boot_id"], True
        journal.write(record)
        return True
    elif outcome.waits_for_reset:
        raise FirmwareError(
            f"BIOS {flash.version} still waits to be flashed after two reboots. "
            "Switch the host off and on, or cancel the BMC's task. Then run ansible-playbook sidelab.fleet.restore",
            code="flash-waiting",
        )
    else:
        record.last_written = flash.sha256
        problem = (
            f"two reboots after BIOS {flash.version} was flashed, the host reports {seen['version']}. "
            "Check that the image is that version, as /sys/class/dmi/id/bios_version spells it"
        )
    record.flash = None
    if problem:
        record.bad_images[flash.sha256] = problem
    journal.write(record)
    if problem:
        raise FlashFailedError(problem, code="flash-failed" if outcome.failure else "wrong-version")
    return False


def wake_host(device: Device, flash: Flash) -> bool:
    """Switch on a host that was shut down for a flash, once nothing is being written. Return whether it was off."""
    if device.offline_flash is None or flash.offline_step in (None, "uploaded"):
        return False
    if unknown := device.wait_for_flash(flash.task, rebooted=False).unknown:
        raise FirmwareError(unknown, code="flash-unknown")
    return device.offline_flash.switch_on()


def _write_offline(device: Device, offline: OfflineFlash, journal: Journal, record: Record, flash: Flash) -> Outcome:
    """Shut the host down, write the uploaded image, and switch the host on. Go on from the journal's step."""
    outcome = device.wait_for_flash(flash.task, rebooted=False)
    if flash.offline_step != "writing" and not (outcome.failure or outcome.unknown):
        may_have_started, flash.offline_step = flash.offline_step == "shutting down", "shutting down"
        journal.write(record)
        try:
            if not offline.shut_down():
                raise DeclinedError(
                    "it did not shut down when its BMC pressed the power button. Let its system act on that button, "
                    "and restart the BMC to discard the image",
                    code="no-shutdown",
                )
            flash.task, flash.offline_step = offline.start(), "writing"
        except DeclinedError as error:
            # If an earlier process has started the update, the BMC has none left to start. The version will tell.
            outcome = Outcome(None if may_have_started else str(error))
        else:
            journal.write(record)
            outcome = device.wait_for_flash(flash.task, rebooted=False)
    if not outcome.unknown:
        offline.switch_on()
        if not outcome.failure:
            flash.offline_step = None
            journal.write(record)
    return outcome
