"""Have the next boot give these settings, whatever was staged before."""

from collections.abc import Mapping

from ...common.config import BiosValue
from .device import DeclinedError, Device, FirmwareError, Settings
from .journal import Journal, Record, Staging


def find_differences(target: Mapping[str, BiosValue], now: Settings) -> dict[str, BiosValue]:
    """Another version of a BIOS may lack some settings. One that shows none is not ready."""
    if target and not now.values:
        raise FirmwareError("its BIOS settings cannot be read just now. Try again when it has finished booting")
    return {name: value for name, value in target.items() if now.values.get(name) not in (None, value)}


def owes_reboot(record: Record, boot_id: str | None) -> bool:
    return record.staging is not None and record.staging.boot_id == boot_id


def stage(
    device: Device, journal: Journal, record: Record, target: Mapping[str, BiosValue], boot_id: str | None
) -> bool:
    """Return whether anything was written."""
    now, earlier = device.settings(), record.staging
    changes = find_differences(target, now)
    if earlier and owes_reboot(record, boot_id):
        if not device.shows_pending:
            changes |= {name: target[name] for name in earlier.values if name in target}
        is_there = not device.shows_pending or all(now.pending.get(name) == value for name, value in changes.items())
        if earlier.complete and earlier.values == changes and is_there:
            return False
    discarded = discard(device, journal, record, now)
    if not changes:
        return discarded
    try:
        _write(device, journal, record, changes, boot_id)
    except DeclinedError:
        # The others may follow the named ones, and be locked until those have changed.
        named = {name: value for name, value in changes.items() if name in record.named}
        if not named or named == changes:
            raise
        _write(device, journal, record, named, boot_id)
    return True


def discard(device: Device, journal: Journal, record: Record, now: Settings) -> bool:
    """The host had nothing pending when the journal was opened, so whatever is pending is taken for ours."""
    ours = record.original["settings"].keys() & now.values.keys()
    pending = {name: now.values[name] for name in now.pending if name in ours}
    if not pending:
        return False
    device.discard(pending, record.staging.job if record.staging else None)
    record.staging = None
    journal.write(record)
    return True


def _write(
    device: Device, journal: Journal, record: Record, changes: dict[str, BiosValue], boot_id: str | None
) -> None:
    earlier, record.staging = record.staging, Staging(changes, boot_id)
    journal.write(record)
    try:
        record.staging.job = device.stage(changes)
        record.staging.complete = True
    except DeclinedError:
        record.staging = earlier
        raise
    finally:
        journal.write(record)
