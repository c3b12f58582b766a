"""How the lab's BMC takes a BIOS image: the standard way, Supermicro's, AMI's and that of HPE's iLO."""

import email.parser
import email.policy
import json
import secrets
from typing import Any

from . import resources
from .changes import RefusedError
from .firmware import MAGIC, Firmware

_OLDER_OPTIONS = {"PreserveME", "PreserveNVRAM", "PreserveSMBIOS", "BackupBIOS"}
_NEWER_OPTIONS = {"PreserveOA", "PreserveSETUPCONF", "PreserveSETUPPWD", "PreserveSECBOOTKEY", "PreserveBOOTCONF"}
_NOT_OURS = "The image is not for this system."


def upload(firmware: Firmware, content_type: str, content: bytes) -> str:
    parts = _parse_form(content_type, content)
    options, image = json.loads(parts["UpdateParameters"]), parts["UpdateFile"]
    when = options.get("@Redfish.OperationApplyTime", "Immediate")
    if "ami" in firmware.quirks and not (options.get("Targets") and "OemParameters" in parts):
        raise RefusedError(400, "The properties Targets and OemParameters are required.")
    if "supermicro" in firmware.quirks:
        _check_supermicro(firmware, options)
    on_reset = (
        not {"no_apply_time", "no_on_reset", "supermicro"} & set(firmware.quirks) or "on_reset" in firmware.quirks
    )
    allowed = {"Immediate": True, "OnReset": on_reset, "OnStartUpdateRequest": "supermicro" in firmware.quirks}
    if not allowed.get(when):
        raise RefusedError(400, f"The value {when} is not allowed for @Redfish.OperationApplyTime.")
    if firmware.scheduled(updates=True) or firmware.uploaded:
        raise RefusedError(409, "Another update is in progress.")
    if not image.startswith(MAGIC):
        return firmware.add_job(image=None, state="Failed", message=_NOT_OURS)
    held = json.loads(image.removeprefix(MAGIC))
    if held["version"] < firmware.lowest_version:
        raise RefusedError(400, "The image is older than this system allows.")
    if when == "OnStartUpdateRequest":
        firmware.uploaded = held
        return firmware.add_job(image=held, state="Completed", message="The image is verified.")
    name = firmware.add_job(image=held)
    if when == "Immediate":
        firmware.run_update(firmware.jobs[name])
    return name


def start_update(firmware: Firmware, is_on: bool) -> str:
    """Supermicro's StartUpdate. The caller cuts the power of a host that is on."""
    if firmware.uploaded is None:
        raise RefusedError(400, "No image has been uploaded.")
    if is_on:
        firmware.harm.append("the running host lost its power")
    held, firmware.uploaded = firmware.uploaded, None
    firmware.busy_looks = 3
    return firmware.add_job(image=held, state="Running", message="The BIOS is being written.")


def open_session(firmware: Firmware) -> str:
    firmware.sessions.append(secrets.token_hex(16))
    return firmware.sessions[-1]


def upload_to_ilo(firmware: Firmware, headers: Any, content: bytes) -> None:
    parts = _parse_form(headers["Content-Type"], content)
    token, options = parts["sessionKey"].decode(), json.loads(parts["parameters"])
    if token not in firmware.sessions or headers["Cookie"] != f"sessionKey={token}":
        raise RefusedError(403, "The session key is wrong.")
    if firmware.busy_looks:
        raise RefusedError(400, "The update service is busy.")
    if not options.get("TPMOverride"):
        firmware.ilo_result = "iLO.2.13.FWFlashTPMOverrideFlagRequired"
    elif options.get("UpdateTarget"):
        image = parts["file"]
        firmware.uploaded = json.loads(image.removeprefix(MAGIC)) if image.startswith(MAGIC) else {}
        firmware.busy_looks = len(resources.ILO_STATES)


def look(firmware: Firmware) -> None:
    """Let a running update go on a little. The lab has no clock, so each look at an update is a step of it."""
    if not firmware.busy_looks:
        return
    firmware.busy_looks -= 1
    if firmware.busy_looks:
        return
    for job in firmware.jobs.values():
        if job["state"] == "Running":
            firmware.run_update(job)
    if "ilo" in firmware.quirks:
        held, firmware.uploaded = firmware.uploaded, None
        is_good = held and "failing_update" not in firmware.quirks
        firmware.ilo_result = "Complete" if is_good else "iLO.2.13.BadImage"
        firmware.written = held if is_good else firmware.written


def _check_supermicro(firmware: Firmware, options: dict[str, Any]) -> None:
    if options.get("Targets") != [resources.BIOS]:
        raise RefusedError(400, "The property Targets is required.")
    keep = options["Oem"]["Supermicro"]["BIOS"]
    if unknown := keep.keys() - _OLDER_OPTIONS - (set() if "older_board" in firmware.quirks else _NEWER_OPTIONS):
        raise RefusedError(400, f"The property {min(unknown)} is not known.")
    if not keep.get("PreserveSMBIOS"):
        firmware.harm.append("the host lost its serial number")


def _parse_form(content_type: str, content: bytes) -> dict[str, bytes]:
    parser = email.parser.BytesParser(policy=email.policy.HTTP)
    form: Any = parser.parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + content)
    return {
        each.get_param("name", header="content-disposition"): each.get_payload(decode=True)
        for each in form.iter_parts()
    }
