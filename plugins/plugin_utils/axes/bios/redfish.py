"""Read, set and flash a BIOS through the host's BMC."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from ....module_utils.records.survey import Identity
from ...common.config import BiosValue
from . import attributes, identity, ilo, names, packages, registry, rollback, vendors
from .client import Client, Reply, Resource, get_link, list_messages, poll
from .device import DeclinedError, FirmwareError, OfflineFlash, Outcome, Settings
from .jobs import Jobs
from .request import Image
from .reset import Reset
from .survey import REDFISH, Survey
from .update_service import UpdateService


class Redfish:
    shows_pending = True

    def __init__(self, client: Client, machine: Identity, recorded: Collection[str] = ()) -> None:
        """Connect, and raise unless the BMC belongs to that machine. So nothing can be written to another one.

        `recorded` has the names of the original BIOS's settings. A setting that a flash has renamed keeps its own.
        """
        self._client, self._recorded = client, recorded
        self._root = client.get("/redfish/v1/")
        self._system = identity.find_own_system(client, self._root, machine)

    @property
    def offline_flash(self) -> OfflineFlash | None:
        return self._updates.offline_flash

    def survey(self, version: str | None, ignore: list[str], flashing: bool) -> Survey:
        bios, updates = self._read_bios(), self._updates
        now, rules = self._read_settings(bios), registry.read_rules(self._client, self._root, bios)
        kept = attributes.select_restorable(now.values, rules, ignore)
        lockdown = vendors.explain_lockdown(self._client, self._manager)
        cannot_set = lockdown or self._explain_cannot_set(bios)
        cannot_flash = lockdown or updates.explain_cannot_flash(now.values)
        waiting = [f"{each}={value}" for each, value in now.pending.items() if each in kept]
        return Survey(
            version,
            kept,
            attributes.select_rules(now.values, rules, kept),
            sorted(now.values.keys() - kept.keys()),
            set_through=None if cannot_set else REDFISH,
            cannot_set=cannot_set,
            flash_through=None if cannot_flash else REDFISH,
            cannot_flash=cannot_flash,
            lowest_version=updates.find_lowest_version() if flashing and not cannot_flash else None,
            image_vendor=updates.vendor,
            max_image_bytes=updates.max_image_bytes,
            rollback_guards=rollback.select_guards(now.values | ilo.get_hpe_part(updates.service)),
            waiting=[*waiting, *(f"job {job.name}" for job in self._jobs.list_open()), *updates.list_waiting()],
        )

    def settings(self) -> Settings:
        return self._read_settings(self._read_bios())

    def stage(self, values: Mapping[str, BiosValue]) -> str | None:
        client, bios = self._client, self._read_bios()
        path = self._require_pending_path(bios)
        times = (bios.get("@Redfish.Settings") or {}).get("SupportedApplyTimes") or []
        when = {"@Redfish.SettingsApplyTime": {"ApplyTime": "OnReset"}} if "OnReset" in times else {}
        reply = client.require(self._patch_settings(bios, values, **when), f"set {', '.join(values)}")
        job = reply.location if reply.location not in (path, get_link(self._system, "Bios")) else None
        if job is None and self._jobs.dell_queue:
            job = self._ensure_dell_job(path)
        # A job that is not yet scheduled misses the reboot.
        outcome = self._jobs.wait(job, rebooted=False) if job else Outcome()
        if outcome.failure:
            raise FirmwareError(f"the job for its BIOS settings failed: {outcome.failure}", code="job-failed")
        outcome.require_known()
        return job

    def discard(self, pending: Mapping[str, BiosValue], job: str | None) -> None:
        client = self._client
        for each in self._jobs.list_open():
            # Sidelab may have been killed after it made a job, and before it wrote the job to the journal.
            if each.sets_bios or each.path == job:
                client.require(client.request("DELETE", each.path), f"delete the job {each.name}")
        bios = self._read_bios()
        path = self._require_pending_path(bios)
        if not pending.keys() & self._read_settings(bios).pending.keys():
            return
        actions = (client.get(path).get("Actions") or {}).get("Oem") or {}
        clear = next((get_link(action) for name, action in actions.items() if name.endswith(".ClearPending")), None)
        reply = client.request("POST", clear, {}) if clear else self._patch_settings(bios, pending)
        client.require(reply, "clear its pending BIOS settings")
        if left := sorted(pending.keys() & self.settings().pending.keys()):
            raise FirmwareError(
                f"{client.name} keeps {', '.join(left)} pending. Discard that in its web interface",
                code="still-pending",
            )

    def flash(self, image: Image) -> str | None:
        return self._updates.push(image.path)

    def wait_for_settings(self, names: Collection[str], job: str | None) -> Outcome:
        if job:
            return self._jobs.wait(job, rebooted=True)
        # Some BMCs show the new values only a while after the boot.
        for _ in poll(self._client.grace_s):
            if self.settings().pending.keys().isdisjoint(names):
                return Outcome()
        return Outcome(waits_for_reset=True)

    def wait_for_jobs(self) -> list[str]:
        self._updates.wait_until_idle()
        waiting = []
        for job in self._jobs.list_open():
            outcome = self._jobs.wait(job.path, rebooted=False, is_flash=not job.sets_bios)
            outcome.require_known()
            if outcome.waits_for_reset and not job.sets_bios:
                waiting.append(job.name)
        return waiting

    def wait_for_flash(self, task: str | None, rebooted: bool) -> Outcome:
        own = self._updates.wait(task, rebooted)
        if own and own.unknown:
            return own
        # The BMC may not have named the task, or the task may have started another job.
        others = [job.path for job in self._jobs.list_open() if not job.sets_bios]
        waited = bool(own and own.waits_for_reset)
        rest = [self._jobs.wait(path, rebooted and not waited, is_flash=True) for path in others]
        return Outcome(
            own.failure if own else next((each.failure for each in rest if each.failure), None),
            waited or any(each.waits_for_reset for each in rest),
            next((each.unknown for each in rest if each.unknown), None),
        )

    def power_cycle(self) -> None:
        Reset(self._client, self._system).power_cycle()

    @cached_property
    def _manager(self) -> Resource:
        managers = (self._system.get("Links") or {}).get("ManagedBy") or [None]
        return self._client.find(get_link(managers[0]))

    @cached_property
    def _jobs(self) -> Jobs:
        return Jobs(self._client, self._root, self._manager)

    @cached_property
    def _updates(self) -> UpdateService:
        return vendors.open_update_service(self._client, self._root, self._system, self._jobs)

    def _ensure_dell_job(self, pending_path: str) -> str | None:
        """Find or create the job that applies pending values. Without one, Dell's stay pending through every boot."""
        if made := [job.path for job in self._jobs.list_open() if job.sets_bios]:
            return made[0]
        reply = self._client.request("POST", str(self._jobs.dell_queue), {"TargetSettingsURI": pending_path})
        if reply.status >= 300:
            # Not a DeclinedError: the values are already pending.
            raise FirmwareError(
                f"{self._client.name} made no job for the BIOS settings: {' '.join(reply.messages)}", code="no-job"
            )
        return reply.location

    def _read_bios(self) -> Resource:
        return self._client.find(get_link(self._system, "Bios"))

    def _explain_cannot_set(self, bios: Resource) -> str | None:
        client, named = self._client, self._client.bmc.settings_path
        if not bios.get("Attributes"):
            return f"{client.name} shows no BIOS settings. It may need a licence, or newer firmware"
        if self._find_pending_path(bios) is None:
            return (
                f"{client.name} does not say in @Redfish.Settings where new BIOS settings go. "
                "Give that address as settings_path in sidelab_bmc"
            )
        if named and not client.find(named) and named.rstrip("/") != self._ami_pending_path:
            return f"{client.name} has nothing at {named}. Correct settings_path in sidelab_bmc"
        if named and named.rstrip("/").lower() == str(get_link(self._system, "Bios")).rstrip("/").lower():
            return f"{named} has the present BIOS settings. As settings_path in sidelab_bmc, give the pending ones"
        return None

    def _find_pending_path(self, bios: Resource) -> str | None:
        if path := self._client.bmc.settings_path or get_link(bios, "@Redfish.Settings", "SettingsObject"):
            return path
        return self._ami_pending_path if bios and vendors.identify(self._root) == vendors.AMI else None

    @property
    def _ami_pending_path(self) -> str:
        """Where AMI's firmware keeps pending settings. On Gigabyte's boards it has no link to them."""
        return f"{str(get_link(self._system, 'Bios')).rstrip('/')}/SD"

    def _require_pending_path(self, bios: Resource) -> str:
        if path := self._find_pending_path(bios):
            return path
        raise DeclinedError(
            f"{self._client.name} has no @Redfish.Settings for the BIOS. Try again once it has", code="cannot-set"
        )

    def _read_settings(self, bios: Resource) -> Settings:
        values, path = bios.get("Attributes") or {}, self._find_pending_path(bios)
        # Some BMCs list only the changes here, and some list every setting. AMI's answers 404 if there are none.
        coming = (self._client.get(path, may_be_missing=True).get("Attributes") or {}) if path else {}
        pending = {name: value for name, value in coming.items() if value is not None and value != values.get(name)}
        said = list_messages((bios.get("@Redfish.Settings") or {}).get("Messages"))
        renamed = names.match(self._recorded, values)
        return Settings(
            _rename(values, renamed),
            _rename(pending, renamed),
            messages=[text for text in said if "success" not in text.lower()][:3],
        )

    def _patch_settings(self, bios: Resource, values: Mapping[str, BiosValue], **more: Resource) -> Reply:
        renamed = names.match(self._recorded, bios.get("Attributes") or {})
        body = {"Attributes": _rename(values, {old: new for new, old in renamed.items()}), **more}
        reply = self._client.patch(self._require_pending_path(bios), body)
        if reply.status == 405 and vendors.identify(self._root) == packages.SUPERMICRO:
            # Its guide sends new values to the BIOS itself. They are pending all the same.
            return self._client.patch(str(get_link(self._system, "Bios")), body)
        return reply


def _rename(settings: Mapping[str, Any], new_names: Mapping[str, str]) -> dict[str, Any]:
    return {new_names.get(name, name): value for name, value in settings.items()}
