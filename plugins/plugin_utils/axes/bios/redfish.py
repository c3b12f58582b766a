"""Read, set and flash a BIOS through the host's BMC."""

from collections.abc import Collection, Mapping
from functools import cached_property

from ....module_utils.records import Identity
from ...common.config import BiosValue
from . import attributes, identity, rollback, update_service
from .client import Client, Resource, get_link, list_messages, poll, strip_host
from .device import DeclinedError, FirmwareError, Outcome, Settings
from .jobs import Jobs
from .request import Image
from .survey import REDFISH, Rule, Survey


class Redfish:
    shows_pending = True

    def __init__(self, client: Client, machine: Identity) -> None:
        """Connect, and raise unless the BMC belongs to that machine. So nothing can be written to another one."""
        self._client = client
        self._root = client.get("/redfish/v1/")
        self._system = self._find_own_system(machine)

    def survey(self, version: str | None, ignore: list[str], flashing: bool) -> Survey:
        name, bios = self._client.name, self._read_bios()
        now, rules = self._read_settings(bios), self._read_rules(bios)
        kept = attributes.select_restorable(now.values, rules, ignore)
        cannot_set = None
        if not now.values:
            cannot_set = f"{name} shows no BIOS settings. It may need a licence, or newer firmware"
        elif not _get_pending_path(bios):
            cannot_set = f"{name} has no @Redfish.Settings, and so no place for new BIOS settings. Update its firmware"
        updates = self._client.find(get_link(self._root, "UpdateService"))
        cannot_flash = update_service.explain_cannot_flash(name, updates)
        lowest = update_service.find_lowest_version(self._client, updates) if flashing and not cannot_flash else None
        waiting = [f"{each}={value}" for each, value in now.pending.items() if each in kept]
        return Survey(
            version,
            kept,
            {each: rules[each] for each in kept if rules.get(each)},
            sorted(now.values.keys() - kept.keys()),
            set_through=None if cannot_set else REDFISH,
            cannot_set=cannot_set,
            flash_through=None if cannot_flash else REDFISH,
            cannot_flash=cannot_flash,
            lowest_version=lowest,
            rollback_guards=rollback.select_guards(now.values | ((updates.get("Oem") or {}).get("Hpe") or {})),
            waiting=waiting + [f"job {job.name}" for job in self._jobs.list_open()],
        )

    def settings(self) -> Settings:
        return self._read_settings(self._read_bios())

    def stage(self, values: Mapping[str, BiosValue]) -> str | None:
        client, bios = self._client, self._read_bios()
        path = self._require_pending_path(bios)
        body: Resource = {"Attributes": dict(values)}
        if "OnReset" in (bios["@Redfish.Settings"].get("SupportedApplyTimes") or []):
            body["@Redfish.SettingsApplyTime"] = {"ApplyTime": "OnReset"}
        reply = client.require(client.patch(path, body), f"set {', '.join(values)}")
        job = reply.location if reply.location != path else None
        if job is None and self._jobs.dell_queue:
            job = self._ensure_dell_job(path)
        # A job that is not yet scheduled misses the reboot.
        outcome = self._jobs.wait(job, rebooted=False) if job else Outcome()
        if outcome.failure:
            raise FirmwareError(f"the job for its BIOS settings failed: {outcome.failure}", code="job-failed")
        if outcome.unknown:
            raise FirmwareError(
                f"{outcome.unknown}. When it does, run ansible-playbook sidelab.fleet.restore", code="job-unknown"
            )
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
        reply = client.request("POST", clear, {}) if clear else client.patch(path, {"Attributes": dict(pending)})
        client.require(reply, "clear its pending BIOS settings")
        if left := sorted(pending.keys() & self.settings().pending.keys()):
            raise FirmwareError(
                f"{client.name} keeps {', '.join(left)} pending. Discard that in its web interface",
                code="still-pending",
            )

    def flash(self, image: Image) -> str | None:
        return update_service.push_image(self._client, self._root, image.path)

    def wait_for_settings(self, names: Collection[str], job: str | None) -> Outcome:
        if job:
            return self._jobs.wait(job, rebooted=True)
        # Some BMCs show the new values only a while after the boot.
        for _ in poll(self._client.grace_s):
            if self.settings().pending.keys().isdisjoint(names):
                return Outcome()
        return Outcome(waits_for_reset=True)

    def wait_for_jobs(self) -> list[str]:
        waiting = []
        for job in self._jobs.list_open():
            outcome = self._jobs.wait(job.path, rebooted=False, is_flash=not job.sets_bios)
            if outcome.unknown:
                raise FirmwareError(
                    f"{outcome.unknown}. When it does, run ansible-playbook sidelab.fleet.restore", code="job-unknown"
                )
            if outcome.waits_for_reset and not job.sets_bios:
                waiting.append(job.name)
        return waiting

    def wait_for_flash(self, task: str | None, rebooted: bool) -> Outcome:
        own = self._jobs.wait(task, rebooted, is_flash=True) if task else None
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
        client = self._client
        action = (self._system.get("Actions") or {}).get("#ComputerSystem.Reset") or {}
        target, allowed = get_link(action), action.get("ResetType@Redfish.AllowableValues") or ["ForceRestart"]
        if target is None:
            raise DeclinedError(f"{client.name} offers no reset", code="no-reset")
        kinds = [kind for kind in ("ForceRestart", "PowerCycle") if kind in allowed][:1] or ["ForceOff", "On"]
        if self._system.get("PowerState") == "Off":
            kinds = ["On"]
        for kind in kinds:
            client.require(client.request("POST", target, {"ResetType": kind}), "reset the host")
            if kind == "ForceOff":
                self._wait_until_off()

    def _wait_until_off(self) -> None:
        for _ in poll(self._client.grace_s):
            if self._client.find(get_link(self._system)).get("PowerState") == "Off":
                return

    def _find_own_system(self, machine: Identity) -> Resource:
        client, chosen = self._client, self._client.bmc.system
        systems = [
            each for each in client.list_members(get_link(self._root, "Systems")) if chosen in (None, each.get("Id"))
        ]
        if not systems:
            which = f"no system '{chosen}'" if chosen else "no system"
            raise DeclinedError(
                f"{client.name} shows {which}. Check sidelab_bmc, and the account's rights", code="no-system"
            )
        verdicts = [identity.same_machine(machine, identity.parse_system(each)) for each in systems]
        if verdicts.count(True) == 1:
            return systems[verdicts.index(True)]
        if True in verdicts:
            raise DeclinedError(
                f"{client.name} has several systems like this host. Name one as system in sidelab_bmc",
                code="ambiguous-system",
            )
        both = (
            f"the host has {identity.describe(machine)}, and the BMC "
            f"{'; '.join(identity.describe(identity.parse_system(each)) for each in systems[:4])}"
        )
        if None in verdicts:
            raise DeclinedError(
                f"nothing shows that {client.name} is its own: {both}. Give the board a real UUID", code="no-identity"
            )
        raise DeclinedError(
            f"{client.name} belongs to another machine: {both}. Correct sidelab_bmc", code="wrong-machine"
        )

    @cached_property
    def _jobs(self) -> Jobs:
        managers = (self._system.get("Links") or {}).get("ManagedBy") or [None]
        return Jobs(self._client, self._root, self._client.find(get_link(managers[0])))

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

    def _require_pending_path(self, bios: Resource) -> str:
        if path := _get_pending_path(bios):
            return path
        raise DeclinedError(
            f"{self._client.name} has no @Redfish.Settings for the BIOS. Try again once it has", code="cannot-set"
        )

    def _read_settings(self, bios: Resource) -> Settings:
        values, path = bios.get("Attributes") or {}, _get_pending_path(bios)
        # Some BMCs list only the changes here, and some list every setting.
        coming = (self._client.get(path).get("Attributes") or {}) if path else {}
        pending = {name: value for name, value in coming.items() if value is not None and value != values.get(name)}
        said = list_messages((bios.get("@Redfish.Settings") or {}).get("Messages"))
        return Settings(values, pending, messages=[text for text in said if "success" not in text.lower()][:3])

    def _read_rules(self, bios: Resource) -> dict[str, Rule]:
        """Read what each setting may be from the attribute registry. The registry's file may name another version."""
        stem = str(bios.get("AttributeRegistry") or "").partition(".")[0]
        for member in self._client.find(get_link(self._root, "Registries")).get("Members") or []:
            path = get_link(member) or ""
            if stem and path.rstrip("/").rpartition("/")[2].partition(".")[0] == stem:
                places = [each for each in self._client.find(path).get("Location") or [] if each.get("Uri")]
                registry = self._client.find(strip_host(places[0]["Uri"])) if places else {}
                entries = (registry.get("RegistryEntries") or {}).get("Attributes") or []
                return {entry["AttributeName"]: _parse_rule(entry) for entry in entries if "AttributeName" in entry}
        return {}


def _get_pending_path(bios: Resource) -> str | None:
    return get_link(bios, "@Redfish.Settings", "SettingsObject")


def _parse_rule(entry: Resource) -> Rule:
    rule: Rule = {}
    if entry.get("ReadOnly") or entry.get("Immutable") or entry.get("Type") == "Password":
        rule["read_only"] = True
    # AMI's names are numbers, so only the name in its menu tells what a setting is.
    if entry.get("WriteOnly") or attributes.is_secret_name(str(entry.get("DisplayName") or "")):
        rule["secret"] = True
    if choices := [str(each["ValueName"]) for each in entry.get("Value") or [] if "ValueName" in each]:
        rule["choices"] = choices
    if entry.get("Type") == "Integer" and all(type(entry.get(end)) is int for end in ("LowerBound", "UpperBound")):
        rule["lowest"], rule["highest"] = entry["LowerBound"], entry["UpperBound"]
    return rule
