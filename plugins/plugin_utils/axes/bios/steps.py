"""The entry points of the role bios: survey, apply, read and restore.

Each reads the host again, does what it can without a reboot, and says whether a reboot is needed.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ....module_utils.records.survey import Identity
from ...common.config import Bios, BiosValue
from ...common.errors import HostLostError, HostRefusedError, InputError
from ...common.text import some
from . import attributes, dependencies, flashing, identity, names, plan, proof, rollback, staging, versions
from .bmc import Bmc
from .client import Client
from .device import Device, FirmwareError, FirmwareModule, Outcome
from .inband import InBand
from .journal import Flash, Journal, Record
from .redfish import Redfish
from .request import Image, find_image
from .survey import Survey

# A setting that depends on another may need a second boot.
MAX_STAGINGS = 2


@dataclass(frozen=True)
class Options:
    """The user's settings that the steps need."""

    bmc: Bmc | None = None
    password: str | None = field(default=None, repr=False)
    images: list[Image] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    flash_ok: bool = False
    reboot_ok: bool = False
    timeout_s: float = 1200


@dataclass(frozen=True)
class Progress:
    """A step's result. While `reboot_first` is true, reboot the host and repeat the step with this result."""

    changed: bool = False
    reboot_first: bool = False
    # Settings wait for the caller's reboot.
    staged: bool = False
    # The versions flashed, and the boots spent on settings, so far.
    flashed: list[str] = field(default_factory=list)
    stagings: int = 0


class Steps:
    """Make a new object for each step, because it caches what it has read from the host."""

    def __init__(self, host: FirmwareModule, journal: Journal, options: Options) -> None:
        self._host, self._journal, self._options = host, journal, options
        self._record = journal.read()

    def survey(self) -> Survey:
        if self._record:
            # An earlier release's journal may have settings that are now known to be secrets.
            shown = attributes.select_restorable(self._original.settings, self._original.rules, ())
            return replace(self._original, settings=shown, left_over=True)
        return self._original

    def would_change(self, asked: Bios | None) -> bool:
        if asked is None and self._record is None:
            return False
        wanted = plan.fit(asked or Bios(), self._original, self._options.images, self._options.flash_ok)
        same_version = wanted.version is None or versions.same(wanted.version, self._seen["version"])
        return not same_version or bool(staging.find_differences(self._list_target(wanted), self._device.settings()))

    def apply(self, asked: Bios | None, before: Progress, reboot: bool = False) -> Progress:
        """Move the BIOS towards its original state plus `asked`. With `reboot`, continue until that state is proven."""
        if self._record is None and not self.would_change(asked):
            return before
        wanted = plan.fit(asked or Bios(), self._original, self._options.images, self._options.flash_ok)
        if reboot or wanted.sha256:
            self._require_consent()
        record = self._open_record(wanted)
        if flashing.needs_reboot(self._device, self._journal, record, self._seen):
            return replace(before, changed=True, reboot_first=True)
        image = (
            find_image(str(wanted.version), self._options.images)
            if wanted.sha256
            else self._find_original_image(record)
        )
        if image and not self._is_running(image, record):
            if reason := record.bad_images.get(image.sha256):
                raise FirmwareError(f"BIOS {image.version} is not flashed again, since {reason}", code="failed-before")
            return self._flash(image, record, before)
        if reboot:
            return self._settle(wanted, record, before)
        changed = staging.stage(self._device, self._journal, record, self._list_target(wanted), self._seen["boot_id"])
        staged = staging.owes_reboot(record, self._seen["boot_id"])
        return replace(before, changed=before.changed or changed, reboot_first=False, staged=staged)

    def read(self, asked: Bios | None) -> dict[str, Any]:
        """Read the version, and the settings that `asked` names or that differ from the originals."""
        if self._record is None and not (asked and asked.settings):
            return {"version": self._seen["version"], "settings": {}, "reboot_owed": False, "messages": []}
        return self._read_state(attributes.resolve(asked.settings, self._original) if asked else {})

    def restore(self, before: Progress) -> Progress:
        """Move the BIOS back to its original state. Delete the journal once that state is proven."""
        record = self._record
        if record is None:
            return before
        try:
            seen = self._seen
        except HostLostError as error:
            raise HostLostError(f"{error}{self._stage_originals_blind(record)}", code=error.code) from None
        try:
            if flashing.needs_reboot(self._device, self._journal, record, seen):
                return replace(before, changed=True, reboot_first=True)
        except flashing.FlashFailedError:
            if before.flashed:  # only the restore's own flash matters now
                raise
        image = self._find_original_image(record)
        if image and not self._is_running(image, record):
            return self._flash(image, record, before)
        # If Sidelab has flashed nothing, keep the present version: somebody else may have flashed it.
        version = self._original.version if image else seen["version"]
        named = {name: value for name, value in self._list_target(Bios()).items() if name in record.named}
        progress = self._settle(Bios(version, None, named), record, before)
        if not progress.reboot_first:
            if record.way_back and (waiting := self._device.wait_for_jobs()):
                raise FirmwareError(
                    f"its next reset would run the job {some(waiting)}, which may flash its BIOS. "
                    "Cancel that job in the BMC. Then run ansible-playbook sidelab.fleet.restore",
                    code="job-waiting",
                )
            self._journal.close()
        return replace(progress, changed=True)

    def _flash(self, image: Image, record: Record, before: Progress) -> Progress:
        if image.version in before.flashed:
            raise FirmwareError(
                f"BIOS {image.version} was flashed, yet the host reports {self._seen['version']}", code="wrong-version"
            )
        self._require_consent()
        self._device.wait_for_jobs()
        # A flash that resets the settings can turn on the one that forbids older versions.
        obstacles = rollback.find_obstacles(self._device.settings().values, image.version)
        if obstacles.keys() & self._list_target(Bios()).keys():
            progress = self._settle(Bios(), record, before)
            if progress.reboot_first:
                return progress
        staging.discard(self._device, self._journal, record, self._device.settings())
        flashing.start(self._device, self._journal, record, image, self._seen["boot_id"])
        flashing.needs_reboot(self._device, self._journal, record, self._seen)
        return replace(before, changed=True, reboot_first=True, flashed=[*before.flashed, image.version])

    def _settle(self, wanted: Bios, record: Record, before: Progress) -> Progress:
        """Stage the settings and ask for reboots, until the host shows the wanted state."""
        boot_id = self._seen["boot_id"]
        problems = proof.mismatches(wanted, self._read_state(wanted.settings))
        if problems and before.stagings >= MAX_STAGINGS:
            raise FirmwareError("; ".join(problems), code="wrong-settings")
        changed = staging.stage(self._device, self._journal, record, self._list_target(wanted), boot_id)
        if staging.owes_reboot(record, boot_id) or self._device.settings().reboot_owed:
            self._device.wait_for_jobs()
            return replace(before, changed=True, reboot_first=True, stagings=before.stagings + 1)
        if problems and (problems := proof.mismatches(wanted, self._read_state(wanted.settings))):
            raise FirmwareError("; ".join(problems), code="wrong-settings")
        return replace(before, changed=before.changed or changed, reboot_first=False)

    def _read_state(self, named: Mapping[str, BiosValue]) -> dict[str, Any]:
        record, said = self._record, []
        owed = record is not None and staging.owes_reboot(record, self._seen["boot_id"])
        if record and record.staging and not owed:
            outcome = self._device.wait_for_settings(record.staging.values, record.staging.job)
            if outcome != Outcome():
                said.append(outcome.failure or outcome.unknown or "The settings are still pending.")
            # Dell can show new values before their job has ended.
            owed = (outcome.waits_for_reset or bool(outcome.unknown)) and record.staging.job is not None
        now = self._device.settings()
        target = self._list_target(Bios(settings=dict(named)))
        shown = [*named, *staging.find_differences(target, now)]
        if not versions.same(self._seen["version"], self._original.version):
            shown += names.list_lost(target, now.values.keys() - self._original.left_alone)
        return {
            "version": self._seen["version"],
            "settings": {name: now.values.get(name) for name in shown},
            "reboot_owed": owed or now.reboot_owed,
            "messages": said + now.messages,
        }

    def _stage_originals_blind(self, record: Record) -> str:
        """Stage the original settings for a host that does not answer, and return text for the error.

        A setting may be why the host does not boot. Do not reset the host: it may be working, or flashing.
        """
        if not record.through_bmc:
            return ""
        if record.flash:
            return self._wake_after_flash(record, record.flash)
        try:
            staging.stage(self._connect_bmc(record.identity), self._journal, record, self._list_target(Bios()), None)
        except HostRefusedError as error:
            return f". Its BIOS settings could not be put back either: {error}"
        return (
            ". Its next boot will have the original BIOS settings. "
            "Reset it, then run ansible-playbook sidelab.fleet.restore"
        )

    def _wake_after_flash(self, record: Record, flash: Flash) -> str:
        try:
            was_off = flash.offline_step and flashing.wake_host(self._connect_bmc(record.identity), flash)
        except HostRefusedError as error:
            return f". It may have been shut down for a flash, and was not switched on: {error}"
        if not was_off:
            return ""
        return (
            ". It was shut down for a flash, and has now been switched on. "
            "When it is up, run ansible-playbook sidelab.fleet.restore"
        )

    def _open_record(self, wanted: Bios) -> Record:
        original = self._original
        if self._record is None:
            plan.require_nothing_waiting(original)
        record = self._record or Record(self._seen["identity"], self._options.bmc is not None, asdict(original))
        known = (record.way_back, record.named)
        if wanted.sha256 and (back := find_image(str(original.version), self._options.images)):
            record.way_back = {"version": back.version, "path": str(back.path), "sha256": back.sha256}
        record.named = sorted({*record.named, *wanted.settings})
        if self._record is None or known != (record.way_back, record.named):
            self._journal.write(record)
        self._record = record
        return record

    def _find_original_image(self, record: Record) -> Image | None:
        if record.way_back is None:
            return None
        noted = Image(record.way_back["version"], Path(record.way_back["path"]), record.way_back["sha256"])
        moved = [image for image in self._options.images if image.sha256 == noted.sha256 and not noted.path.exists()]
        return moved[0] if moved else noted

    def _is_running(self, image: Image, record: Record) -> bool:
        """Return False also if another image was written later: that one may still appear after a cold start."""
        return versions.same(image.version, self._seen["version"]) and record.last_written in (None, image.sha256)

    def _list_target(self, wanted: Bios) -> dict[str, BiosValue]:
        expected = dependencies.predict(self._original.settings, wanted.settings, self._original.rules)
        return attributes.drop_ignored(expected, self._options.ignore) | wanted.settings

    def _require_consent(self) -> None:
        if not self._options.reboot_ok:
            raise HostRefusedError(
                "its BIOS change needs a reboot, and that needs consent. Set sidelab_reboot_ok: true",
                code="no-reboot-consent",
            )

    @cached_property
    def _original(self) -> Survey:
        if self._record:
            return Survey.from_stored(self._record.original)
        found = self._device.survey(self._seen["version"], self._options.ignore, flashing=bool(self._options.images))
        return replace(found, sealed_keys=self._seen.get("sealed_keys", {}))

    @property
    def _through_bmc(self) -> bool:
        return self._record.through_bmc if self._record else self._options.bmc is not None

    @cached_property
    def _seen(self) -> dict[str, Any]:
        seen = self._host(attributes=not self._through_bmc, disks=self._record is None)
        if self._record and identity.same_machine(self._record.identity, seen["identity"]) is False:
            raise HostRefusedError(
                f"{self._journal.path} is the journal of another machine, with "
                f"{identity.describe(self._record.identity)}. Give that machine this name, and restore it",
                code="foreign-journal",
            )
        return seen

    @cached_property
    def _device(self) -> Device:
        if self._through_bmc:
            return self._connect_bmc(self._seen["identity"])
        return InBand(self._host, self._seen, self._options.password)

    def _connect_bmc(self, machine: Identity) -> Redfish:
        if self._options.bmc is None:
            raise InputError(
                "its BIOS was changed through its BMC, and that is the way back. Give sidelab_bmc", code="no-bmc"
            )
        recorded = [*self._original.settings, *self._original.left_alone] if self._record else []
        return Redfish(Client(self._options.bmc, self._options.timeout_s), machine, recorded)
