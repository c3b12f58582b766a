"""Stage BIOS settings for the next boot, in place of any that were staged before."""

from collections.abc import Mapping
from contextlib import suppress

from ...common.config import BiosValue
from . import dependencies
from .device import DeclinedError, Device, FirmwareError, Settings
from .journal import Journal, Record, Staging


def find_differences(target: Mapping[str, BiosValue], now: Settings) -> dict[str, BiosValue]:
    """Return the target's values that the BIOS does not have now. Skip settings that this BIOS version lacks."""
    if target and not now.values:
        raise FirmwareError(
            "its BIOS settings cannot be read just now. Try again when it has finished booting",
            code="settings-unreadable",
        )
    return {name: value for name, value in target.items() if now.values.get(name) not in (None, value)}


def owes_reboot(record: Record, boot_id: str | None) -> bool:
    return record.staging is not None and record.staging.boot_id == boot_id


def stage(
    device: Device, journal: Journal, record: Record, target: Mapping[str, BiosValue], boot_id: str | None
) -> bool:
    """Make the next boot apply the target. Return whether anything was written."""
    now, earlier = device.settings(), record.staging
    rules = record.original["rules"]
    changes = dependencies.select_writable(find_differences(target, now), now.values, rules)
    if earlier and owes_reboot(record, boot_id):
        if not device.shows_pending:
            changes |= {name: target[name] for name in earlier.values if name in target}
        is_there = not device.shows_pending or all(now.pending.get(name) == value for name, value in changes.items())
        if earlier.complete and earlier.values == changes and is_there:
            return False
    discarded = discard(device, journal, record, now)
    if not changes:
        return discarded
    # The BIOS may keep some settings locked until others have had their boot. The rest then follow in the next.
    unlocked = [name for name in changes if not dependencies.is_locked(name, now.values, rules)]
    named = [name for name in unlocked if name in record.named]
    *attempts, last = dict.fromkeys(tuple(each) for each in (changes, unlocked, named) if each)
    for attempt in attempts:
        with suppress(DeclinedError):
            _write(device, journal, record, {name: changes[name] for name in attempt}, boot_id)
            return True
    _write(device, journal, record, {name: changes[name] for name in last}, boot_id)
    return True


def discard(device: Device, journal: Journal, record: Record, now: Settings) -> bool:
    """Discard the pending settings. They count as ours, as the host had none when the journal was opened."""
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
