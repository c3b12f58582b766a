"""community.general's Redfish modules, for the update service.

Each runs in a process of its own with its arguments on standard input. As a task, unless pipelining
happened to be on, Ansible would write the password into a file.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from .client import BUSY, Client, poll, strip_host
from .device import DeclinedError, FirmwareError

_BIOS = re.compile(r"bios|uefi|system rom", re.IGNORECASE)
_NOT_IN_USE = re.compile(r"previous|available|backup|redundant|golden|staging", re.IGNORECASE)


class UpdateService:
    def __init__(self, client: Client, collections: Path | None) -> None:
        self._client = client
        self._collections = collections

    def lowest_bios_version(self) -> str | None:
        result = self._run("redfish_info", category=["Update"], command=["GetFirmwareInventory"])
        for entry in result.get("redfish_facts", {}).get("firmware", {}).get("entries", []):
            label = f"{entry.get('Id')} {entry.get('Name')}"
            if _BIOS.search(label) and not _NOT_IN_USE.search(label) and entry.get("LowestSupportedVersion"):
                return str(entry["LowestSupportedVersion"])
        return None

    def push(self, image: Path) -> str | None:
        """Upload an image, and return its task. With OnReset the BMC does not reset the host by itself."""
        upload = {"category": "Update", "command": ["MultipartHTTPPushUpdate"], "update_image_file": str(image)}
        result = self._run("redfish_command", **upload, update_apply_time="OnReset")
        # Never sent again without the apply time: Lenovo's and AMI's BMCs would then flash at once.
        if _status(result) == 400 and re.search("ApplyTime|OnReset", result["msg"]):
            raise DeclinedError(describe_no_on_reset(self._client.name))
        if result.get("failed"):
            declined = 400 <= _status(result) < 500 or _status(result) in BUSY or "on GET" in result["msg"]
            kind = DeclinedError if declined else FirmwareError
            raise kind(f"{self._client.name} did not take {image.name}: {self._client.masked(result['msg'])}")
        status = result["return_values"]["update_status"]
        if status["status"] in ("Exception", "Killed", "Cancelled"):
            said = " ".join(str(message.get("Message")) for message in status["messages"])
            raise DeclinedError(f"{self._client.name} did not take {image.name}: {said or status['status']}")
        return strip_host(status["handle"]) if status["handle"] else None

    def _run(self, module: str, **args: Any) -> dict[str, Any]:
        for _ in poll(self._client.grace_s):
            result = self._once(module, args)
            if _status(result) not in BUSY:
                break
        return result

    def _once(self, module: str, args: dict[str, Any]) -> dict[str, Any]:
        bmc = self._client.bmc
        login = {"baseuri": bmc.address, "username": bmc.username, "password": bmc.password}
        tls = {"validate_certs": bmc.validate_certs, "ca_path": bmc.ca_path and str(bmc.ca_path)}
        given = {**args, **login, **tls, "timeout": max(60, round(self._client.timeout_s)), "_ansible_no_log": True}
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        if bmc.proxy:
            environment["https_proxy"] = f"http://{bmc.proxy}"
        if self._collections:
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(self._collections), os.getenv("PYTHONPATH")]))
        done = subprocess.run(
            [sys.executable, "-P", "-m", f"ansible_collections.community.general.plugins.modules.{module}"],
            input=json.dumps({"ANSIBLE_MODULE_ARGS": given}),
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        try:
            result: dict[str, Any] = json.loads(done.stdout)
        except ValueError:
            cause = self._client.masked(done.stderr.strip().rpartition("\n")[2])
            raise FirmwareError(f"community.general.{module} did not run: {cause}") from None
        return result


def describe_no_on_reset(bmc_name: str) -> str:
    return (
        f"{bmc_name} will not keep an image for the next reset (OnReset), and might flash or reset the running host. "
        "Update its firmware, or flash by hand with a manual config"
    )


def _status(result: dict[str, Any]) -> int:
    """The HTTP status of a failure. redfish_info reports one inside a success."""
    message = result.get("msg") or result.get("redfish_facts", {}).get("firmware", {}).get("msg")
    found = re.match(r"HTTP Error (\d+)", str(message))
    return int(found[1]) if found else 0
