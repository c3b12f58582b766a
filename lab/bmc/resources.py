"""What the lab's BMC answers to GET."""

import hashlib
import json
import uuid
from typing import Any

from . import naming
from .firmware import Firmware

ROOT = "/redfish/v1"
SYSTEM = f"{ROOT}/Systems/1"
BIOS = f"{SYSTEM}/Bios"
PENDING = f"{BIOS}/Settings"
CLEAR_PENDING = f"{PENDING}/Actions/Oem/DellManager.ClearPending"
RESET = f"{SYSTEM}/Actions/ComputerSystem.Reset"
MANAGER = f"{ROOT}/Managers/1"
DELL_JOBS = f"{MANAGER}/Oem/Dell/Jobs"
TASKS = f"{ROOT}/TaskService/Tasks"
UPDATES = f"{ROOT}/UpdateService"
UPLOAD = f"{UPDATES}/MultipartUpload"
START_UPDATE = f"{UPDATES}/Actions/UpdateService.StartUpdate"
ILO_UPLOAD = "/cgi-bin/uploadFile"
# What the iLO shows at each look after an upload. At first that is still the end of the last update.
ILO_STATES = (None, None, "Verifying", "Updating", "Updating")
SESSIONS = f"{ROOT}/SessionService/Sessions"
LOCKDOWN = f"{MANAGER}/Oem/Lockdown"
RESET_INFO = f"{SYSTEM}/ResetActionInfo"
INVENTORY = f"{UPDATES}/FirmwareInventory"
REGISTRY = f"{ROOT}/Registries/BiosAttributeRegistry.v1_0_0"
RESET_TYPES = ["On", "ForceOff", "ForceRestart", "PowerCycle", "GracefulShutdown"]
_OEM_NAMES = {"ilo": "Hpe", "supermicro": "Supermicro", "ami": "Ami"}
SECRETS = {
    "IscsiChapSecret": "lab-chap-secret",
    "SgxEpoch0": 7146203918554021,
    "SgxEpoch1": "5E1F00D5CAFE1234",
    "HttpDev1Uri": "https://boot.example.org/ipxe?token=lab-boot-token",
    "SETUP042": "lab-wireless-key",
}
Resource = dict[str, Any]


def tree(firmware: Firmware, is_on: bool) -> dict[str, Resource]:
    dell = "jobs" in firmware.quirks
    services = {"Tasks": "TaskService"} | {
        name: name for name in ("Systems", "Managers", "UpdateService", "Registries")
    }
    found = {
        ROOT: {
            "RedfishVersion": "1.11.0",
            "Oem": {name: {} for quirk, name in _OEM_NAMES.items() if quirk in firmware.quirks},
            "Links": {"Sessions": _to(SESSIONS)},
            **{key: _to(f"{ROOT}/{name}") for key, name in services.items()},
        },
        f"{ROOT}/Systems": _collection([SYSTEM]),
        SYSTEM: _system(firmware, is_on),
        BIOS: _bios(firmware),
        pending_path(firmware): _pending(firmware),
        RESET_INFO: {"Parameters": [{"Name": "ResetType", "AllowableValues": RESET_TYPES}]},
        LOCKDOWN: _lockdown(firmware),
        f"{ROOT}/Managers": _collection([MANAGER]),
        MANAGER: _manager(firmware),
        f"{ROOT}/TaskService": {"Tasks": _to(TASKS)},
        TASKS: _collection([f"{TASKS}/{name}" for name in firmware.jobs]),
        **{f"{TASKS}/{name}": _task(name, job) for name, job in firmware.jobs.items()},
        UPDATES: _update_service(firmware),
        INVENTORY: _collection([f"{INVENTORY}/Previous-BIOS", f"{INVENTORY}/Installed-BIOS"]),
        f"{INVENTORY}/Previous-BIOS": _software("Previous-BIOS", "A09", "A01"),
        f"{INVENTORY}/Installed-BIOS": _software("Installed-BIOS", firmware.version, firmware.lowest_version),
        f"{ROOT}/Registries": _collection([] if _lacks_registry(firmware) else [REGISTRY]),
        REGISTRY: {"Location": [{"Language": "en", "Uri": f"{BIOS}/Registry"}]},
        f"{BIOS}/Registry": {"RegistryEntries": naming.registry(firmware)},
    }
    if "two_systems" in firmware.quirks:
        second = f"{ROOT}/Systems/2"
        found |= {f"{ROOT}/Systems": _collection([SYSTEM, second]), second: found[SYSTEM] | {"Id": "2"}}
    if "ami" in firmware.quirks and not firmware.pending:
        del found[pending_path(firmware)]
    if "unlicensed" in firmware.quirks:
        del found[BIOS]["Attributes"]
    if "no_uploads" in firmware.quirks:
        del found[UPDATES]["MultipartHttpPushUri"]
    if dell:
        found[DELL_JOBS] = _collection([f"{DELL_JOBS}/{name}" for name in firmware.jobs])
        found |= {f"{DELL_JOBS}/{name}": _dell_job(name, job) for name, job in firmware.jobs.items()}
    return {path: {**_to(path), **resource} for path, resource in found.items()}


def pending_path(firmware: Firmware) -> str:
    return f"{BIOS}/SD" if {"ami", "supermicro"} & set(firmware.quirks) else PENDING


def etag(firmware: Firmware) -> str:
    return f'"{hashlib.sha256(json.dumps([firmware.settings, firmware.pending]).encode()).hexdigest()[:8]}"'


def _lacks_registry(firmware: Firmware) -> bool:
    return bool({"no_registry", "intel"} & set(firmware.quirks))


def _to(path: str) -> Resource:
    return {"@odata.id": path}


def _collection(paths: list[str]) -> Resource:
    return {"Members": [_to(path) for path in paths], "Members@odata.count": len(paths)}


def _system(firmware: Firmware, is_on: bool) -> Resource:
    own, serial = uuid.UUID(firmware.uuid), firmware.serial
    if "foreign" in firmware.quirks:
        own, serial = uuid.uuid5(own, "neighbour"), "NEIGHBOUR1"
    if "swapped_uuid" in firmware.quirks:
        own = uuid.UUID(bytes_le=own.bytes)
    elsewhere = {"ami", "supermicro"} & set(firmware.quirks)
    kinds = {"@Redfish.ActionInfo": RESET_INFO} if elsewhere else {"ResetType@Redfish.AllowableValues": RESET_TYPES}
    return {
        "Id": "1",
        "UUID": str(own).upper(),
        "SerialNumber": serial,
        # BMCs spell the version differently from the DMI table.
        "BiosVersion": f"Lab {firmware.version} (01/01/2020)",
        "PowerState": "On" if is_on else "Off",
        "Bios": _to(BIOS),
        "Links": {"ManagedBy": [_to(MANAGER)]},
        "Actions": {"#ComputerSystem.Reset": {"target": RESET, **kinds}},
    }


def _update_service(firmware: Firmware) -> Resource:
    service: Resource = {"ServiceEnabled": True, "FirmwareInventory": _to(INVENTORY)}
    if "small_uploads" in firmware.quirks:
        service["MaxImageSizeBytes"] = 16
    if "ilo" in firmware.quirks:
        return service | {"HttpPushUri": ILO_UPLOAD, "Oem": {"Hpe": _ilo_state(firmware)}}
    service["MultipartHttpPushUri"] = UPLOAD
    if {"no_on_reset", "on_reset"} & set(firmware.quirks):
        times = ["Immediate", "OnReset"] if "on_reset" in firmware.quirks else ["Immediate"]
        service["MultipartHttpPushUri@Redfish.OperationApplyTimeSupport"] = {"SupportedValues": times}
    if "supermicro" in firmware.quirks and "no_start_update" not in firmware.quirks:
        service["Actions"] = {"#UpdateService.StartUpdate": {"target": START_UPDATE}}
    return service


def _ilo_state(firmware: Firmware) -> Resource:
    state = (ILO_STATES[-firmware.busy_looks] if firmware.busy_looks else None) or firmware.ilo_result
    shown = {"State": "Error", "Result": {"MessageId": state}} if "." in state else {"State": state}
    return {**shown, "DowngradePolicy": "AllowDowngrade"}


def _manager(firmware: Firmware) -> Resource:
    dell = {"Dell": {"Jobs": _to(DELL_JOBS), "DellAttributes": [_to(LOCKDOWN)]}} if "jobs" in firmware.quirks else {}
    supermicro = {"Supermicro": {"SysLockdown": _to(LOCKDOWN)}} if "supermicro" in firmware.quirks else {}
    return {"Id": "1", "Links": {"Oem": dell}, "Oem": supermicro}


def _lockdown(firmware: Firmware) -> Resource:
    is_on = "lockdown" in firmware.quirks
    if "supermicro" in firmware.quirks:
        return {"SysLockdownEnabled": is_on}
    return {"Attributes": {"Lockdown.1.SystemLockdown": "Enabled" if is_on else "Disabled"}}


def _attributes(firmware: Firmware) -> Resource:
    facts = {"SystemBiosVersion": firmware.version, "Proc1Microcode": f"{firmware.microcode:#x}"}
    if "no_rollback" in firmware.quirks:
        facts["BIOS Rollback Policy"] = "Restricted Rollback to older BIOS"
    # Only the registry tells what SETUP042 is.
    secrets = {name: value for name, value in SECRETS.items() if name != "SETUP042" or not _lacks_registry(firmware)}
    return {**naming.show(firmware, firmware.settings), **facts, "SetupPassword": None, **secrets}


def _bios(firmware: Firmware) -> Resource:
    bios: Resource = {"AttributeRegistry": "BiosAttributeRegistry.v1_0_3", "Attributes": _attributes(firmware)}
    if "gigabyte" in firmware.quirks:
        bios["@Redfish.Settings"] = {}
    elif "no_settings_object" not in firmware.quirks:
        times = {} if "no_apply_time" in firmware.quirks else {"SupportedApplyTimes": ["OnReset"]}
        bios["@Redfish.Settings"] = {"SettingsObject": _to(pending_path(firmware)), **times}
    return bios


def _pending(firmware: Firmware) -> Resource:
    listed = (_attributes(firmware) if "full_pending" in firmware.quirks else {}) | naming.show(
        firmware, firmware.pending
    )
    clear = {"Actions": {"Oem": {"#DellManager.ClearPending": {"target": CLEAR_PENDING}}}}
    return ({"Attributes": listed} if listed else {}) | (clear if "jobs" in firmware.quirks else {})


def _software(name: str, version: str, lowest: str) -> Resource:
    return {"Id": name, "Name": "BIOS", "Version": version, "LowestSupportedVersion": lowest}


def _job_name(job: Resource) -> str:
    return "Firmware Update: BIOS" if "image" in job else "Configure: BIOS"


def _task(name: str, job: Resource) -> Resource:
    return {
        "@odata.type": "#Task.v1_4_3.Task",
        "Id": name,
        "Name": _job_name(job),
        "TaskState": {"Scheduled": "Starting", "Failed": "Exception"}.get(job["state"], job["state"]),
        "Messages": [{"Message": job["message"]}],
    }


def _dell_job(name: str, job: Resource) -> Resource:
    kind = "FirmwareUpdate" if "image" in job else "BIOSConfiguration"
    return {"Id": name, "Name": _job_name(job), "JobState": job["state"], "JobType": kind, "Message": job["message"]}
