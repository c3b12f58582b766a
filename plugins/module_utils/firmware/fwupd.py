"""Flash the system firmware through fwupd."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

from ..errors import HostError
from ..files import read
from ..observe.commands import find, read_output
from ..payload import checksum

UNATTENDED = ("--assume-yes", "--no-reboot-check", "--no-unreported-check", "--no-metadata-check")
# Values of FwupdUpdateState.
WAITING, FAILED = (1, 4), (3, 5)
# A firmware type in the EFI System Resource Table.
SYSTEM_FIRMWARE = "1"


def describe(sysfs: Path) -> dict[str, Any]:
    try:
        device = _find_system_firmware(sysfs)
    except HostError as error:
        return {"problem": str(error)}
    state, error_text = device.get("UpdateState"), device.get("UpdateError")
    problem = None
    if "updatable" not in device.get("Flags", []):
        problem = f"fwupd cannot update its system firmware: {error_text or 'see fwupdmgr get-devices'}"
    return {
        "problem": problem,
        "lowest": device.get("VersionLowest"),
        "waiting": state in WAITING,
        "failure": f"fwupd reports: {error_text}" if state in FAILED else None,
    }


def install(sysfs: Path, archive: Path, sha256: str) -> str | None:
    """Install an image for the next boot. Return the reason if fwupd declines."""
    if checksum(archive) != sha256:
        return "the image was damaged on its way to the host. Try again"
    try:
        device = _find_system_firmware(sysfs)["DeviceId"]
    except HostError as error:
        return str(error)
    command = [str(find("fwupdmgr")), "local-install", str(archive), device, "--allow-older", "--allow-reinstall"]
    # No time limit: some firmware is written here and now, and must not be interrupted.
    done = subprocess.run([*command, *UNATTENDED], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode == 0:
        return None
    said = (done.stderr.strip() or done.stdout.strip()).decode(errors="replace").rpartition("\n")[2]
    return f"fwupd says: {said}"


def _find_system_firmware(sysfs: Path) -> dict[str, Any]:
    """Return fwupd's device for the system firmware. The EFI System Resource Table says which one it is."""
    if find("fwupdmgr") is None:
        raise HostError("fwupd is not installed. Install it", code="missing-program")
    entries = sysfs.glob("firmware/efi/esrt/entries/*")
    guids = {read(entry / "fw_class") for entry in entries if read(entry / "fw_type") == SYSTEM_FIRMWARE}
    try:
        devices: list[dict[str, Any]] = json.loads(read_output("fwupdmgr", "get-devices", "--json"))["Devices"]
    except (ValueError, KeyError):
        raise HostError(
            "fwupdmgr's list of devices cannot be read. Install fwupd 1.8.4 or newer", code="unreadable-output"
        ) from None
    for device in devices:
        if guids.intersection(device.get("Guid", [])):
            return device
    raise HostError(
        "fwupd finds no system firmware. Boot it by UEFI, and allow capsule updates in its BIOS",
        code="no-system-firmware",
    )
