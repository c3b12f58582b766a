"""A Windows host's survey, and the reasons not to reboot it."""

import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from json import loads
from typing import Any

from ....module_utils.records.locks import FoundLock
from ....module_utils.records.state import State
from ....module_utils.records.survey import Hazard, RebootFacts, Survey, Unit
from ...common.text import some
from ...mitigations.windows import seen, state, switches
from ...mitigations.windows.state import Raw

UPDATERS = ("wuauserv",)
# Without these the host could not be reached in a trial's boot, or would not put itself back.
_VITAL = {
    *("winrm", "sshd", "schedule", "winmgmt", "rpcss", "rpceptmapper", "dcomlaunch", "dhcp", "dnscache", "nsi"),
    *("samss", "lsm", "netlogon", "bfe", "mpssvc", "eventlog", "profsvc", "power", "systemeventsbroker"),
}
_IN_SYSTEM_FOLDER = re.compile(
    r'"?(%SystemRoot%|%windir%|\\SystemRoot|[a-z]:\\Windows)\\(System32|SysWOW64|servicing|Microsoft\.NET)\\',
    re.IGNORECASE,
)
_NEEDS_A_PERSON = {"TpmPin", "TpmPinStartupKey", "Password"}
_NEEDS_NOBODY = {"Tpm", "TpmNetworkKey"}


def service_name(unit: str) -> str:
    """Remove the suffix that the parser of sidelab_services adds for systemd."""
    return unit.removesuffix(".service")


def read_survey(raw: Raw, asked: Mapping[str, Any]) -> Survey:
    running = state.running(raw["state"])
    jobs = asked.get("jobs", [])
    not_admin = [] if raw["administrator"] else ["it needs a login that is an administrator"]
    in_trial = bool(raw["state"]["trial"])
    boot: RebootFacts = _for_rebooting(raw, running, asked.get("services", [])) if asked.get("boot") else {}
    return {
        "machine": {
            "cpu": {**state.processor(raw["state"]), "flags": running["flags"]},
            "topology": state.topology(raw["state"]),
            "memory_mib": sum(int(each["TotalPhysicalMemory"] or 0) for each in raw["state"]["computer"]) >> 20,
            "dmi": {**state.dmi(raw["state"]), "bios_date": raw["bios_date"]},
            "system": next((each["Caption"] for each in raw["system"]), None) or "Windows",
            "system_ids": ["windows"],
            "container": False,
            "hypervisor": state.hypervisor(raw["state"]),
            "emulated": False,
        },
        "state": running,
        "instance": f"{running['boot_id']} {[each['Name'] for each in raw['state']['computer']]}",
        "boot": {
            "loader": "windows",
            "touched": bool(raw["leftovers"]) or in_trial,
            "applied": False,
            **boot,
        },
        "tuning": {"governors": []},
        "unmet_needs": {job["name"]: not_admin or each["needs"] for job, each in zip(jobs, raw["unmet"], strict=True)},
        "installable": {},
        "root_has_files": False,
        "locks": {"folder": raw["lock_folder"], "held": locks(raw["locks"])},
    }


def locks(held: Sequence[Raw]) -> list[FoundLock]:
    return [
        {"path": each["path"], "uid": 0, "holder": loads(each["holder"]), "left_s": each["left_s"]} for each in held
    ]


def _for_rebooting(raw: Raw, running: State, units: Sequence[str]) -> RebootFacts:
    present = raw["services"]
    return {
        "hazards": list(_hazards(raw, units)),
        "leftovers": raw["leftovers"],
        "not_default": None if raw["state"]["trial"] else _not_as_booted(running),
        "fallback_options": [],
        "kernels": [],
        "work_dir_lasts": True,
        "services": {
            "updaters": [name for name in UPDATERS if name in present],
            "named": {unit: service_name(unit) if service_name(unit) in present else None for unit in units},
        },
        "guests": raw["guests"],
        "startup": {"init": "windows", "units": _automatic(raw.get("automatic", [])), "listeners": []},
        "identity": state.identity(raw["identity"]),
    }


def _automatic(services: Sequence[Raw]) -> dict[str, Unit]:
    return {
        each["name"]: {
            "names": [each["name"]],
            "requires": [],
            "before": [],
            "can_hold": True,
            "of_the_system": bool(_IN_SYSTEM_FOLDER.match(each["program"])),
        }
        for each in services
    }


def _hazards(raw: Raw, units: Sequence[str]) -> Iterator[Hazard]:
    protectors = {*raw["protectors"]}
    if protectors & _NEEDS_A_PERSON and not protectors & _NEEDS_NOBODY:
        yield {
            "kind": "passphrase",
            "message": "BitLocker asks for a PIN or a password at boot. Give it a protector that needs nobody, "
            "or set sidelab_unlocks_itself: true if it opens unattended",
        }
    if raw["updating"]:
        yield {
            "kind": "update",
            "message": "an update waits for a restart, and would change the host. Restart it first",
        }
    if vital := [name for name in map(service_name, units) if name.lower() in _VITAL]:
        yield {
            "kind": "vital",
            "message": f"sidelab_services: it could not come back without {some(vital)}. Leave it out",
        }
    # WSL takes the name of the Windows that it runs on, and has a boot id of its own.
    names = {str(each["Name"]).casefold() for each in raw["state"]["computer"]}
    if "microsoft" in platform.release().lower() and platform.node().casefold()[:15] in names:
        yield {
            "kind": "controller",
            "message": "this playbook runs in its WSL, so it is never rebooted. Use another machine",
        }


def _not_as_booted(running: State) -> str | None:
    """Explain how the registry differs from the running kernel. The first reboot would then change the stock state."""
    registry = running["windows"]["registry"]
    override, mask = (registry.get(name) for name in (switches.OVERRIDE, switches.MASK))
    if not (isinstance(override, int) and isinstance(mask, int)):
        return None
    asked = switches.decode(override, mask)
    for name in switches.BASE:
        on, said = seen.is_on(name, running), seen.describe_position(name, running)
        held_back = on is False and (name == "meltdown" or "policy" in said) and "not active" in said
        if (asked.get(name) is False and on) or (name not in asked and held_back):
            return (
                f"its registry has {switches.format_registry(registry)}, yet {said}, so its next boot would differ. "
                "Restart it first"
            )
    return None
