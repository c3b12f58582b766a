"""A BMC's update service, as the Redfish specification (DSP0266) has it: the "multipart HTTP push".

`ilo` and `supermicro` have the two vendors who differ, and `vendors` chooses among them.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from . import packages
from .client import BUSY, Client, Reply, Resource, get_link, list_messages, strip_host
from .device import DeclinedError, FirmwareError, OfflineFlash, Outcome
from .form import Form
from .jobs import Jobs, find_successor
from .reset import Reset

PUSH_URI = "MultipartHttpPushUri"
APPLY_TIME = "@Redfish.OperationApplyTime"
BY_HAND = "Flash by hand, with a manual config"
_BIOS = re.compile(r"bios|uefi|system rom", re.IGNORECASE)
_NOT_IN_USE = re.compile(r"previous|available|backup|redundant|golden|staging", re.IGNORECASE)


class UpdateService:
    # The vendor whose kinds of image file the BMC takes. See `packages`.
    vendor: str | None = None

    def __init__(self, client: Client, root: Resource, system: Resource, jobs: Jobs) -> None:
        self._client, self._root, self._system, self._jobs = client, root, system, jobs
        self._path = get_link(root, "UpdateService")
        self._reset = Reset(client, system)

    @cached_property
    def service(self) -> Resource:
        return self._client.find(self._path)

    @property
    def offline_flash(self) -> OfflineFlash | None:
        return None

    @property
    def max_image_bytes(self) -> int | None:
        limit = self.service.get("MaxImageSizeBytes")
        return limit if isinstance(limit, int) and limit > 0 else None

    def explain_cannot_flash(self, settings: Mapping[str, Any]) -> str | None:
        """Say why this update service cannot be used, or return None if it can."""
        if self.service.get("ServiceEnabled") is False:
            return f"{self._client.name} has its update service switched off. Switch it on"
        if settings.get("InBandManageabilityInterface") == "Disabled":
            return "Dell's BIOS cannot be updated while its InBandManageabilityInterface is Disabled. Enable that first"
        return self._explain_cannot_push()

    def find_lowest_version(self) -> str | None:
        """Return the lowest BIOS version that can be flashed, or None if the BMC does not show it."""
        with suppress(FirmwareError):
            for listed in self._client.list_members(get_link(self.service, "FirmwareInventory")):
                # A collection may give a member's id and none of its other fields.
                entry = listed if "Version" in listed else self._client.find(get_link(listed))
                label = f"{entry.get('Id')} {entry.get('Name')}"
                if _BIOS.search(label) and not _NOT_IN_USE.search(label) and entry.get("LowestSupportedVersion"):
                    return str(entry["LowestSupportedVersion"])
        return None

    def list_waiting(self) -> list[str]:
        """Name the updates that run or wait, and that the BMC's tasks and jobs do not show."""
        return []

    def wait_until_idle(self) -> None:
        """Wait for a running update that the BMC's tasks and jobs do not show."""

    def push(self, image: Path) -> str | None:
        """Upload an image. Return the path of its task, if the BMC names one.

        Raise DeclinedError only where the BMC certainly has no image. After any other error it may have one.
        """
        # Never upload without an apply time: Lenovo's BMC would flash the running host at once.
        reply = self._upload(image, {APPLY_TIME: "OnReset"})
        if reply.status == 400 and re.search("ApplyTime|OnReset", json.dumps(reply.body)):
            raise DeclinedError(self._describe_no_on_reset(), code="no-on-reset")
        return self._parse_reply(reply, image.name)

    def wait(self, task: str | None, rebooted: bool) -> Outcome | None:
        """Wait for the update that `push` has started. Return None if there is nothing to ask about it."""
        return self._jobs.wait(task, rebooted, is_flash=True) if task else None

    def _explain_cannot_push(self) -> str | None:
        if not isinstance(self.service.get(PUSH_URI), str):
            return self._describe_no_uploads()
        times = self._list_apply_times()
        return self._describe_no_on_reset() if times and "OnReset" not in times else None

    def _list_apply_times(self) -> list[str]:
        return (self.service.get(f"{PUSH_URI}{APPLY_TIME}Support") or {}).get("SupportedValues") or []

    def _upload(self, image: Path, parameters: Resource) -> Reply:
        with before_sending():
            uri = self.service.get(PUSH_URI)
        if not isinstance(uri, str):
            raise DeclinedError(self._describe_no_uploads(), code="no-uploads")
        with packages.open_image(image, self.vendor) as opened:
            form = Form({"UpdateParameters": (json.dumps(parameters), "application/json")}, "UpdateFile", opened)
            return self._client.upload(strip_host(uri), form, form.headers)

    def _parse_reply(self, reply: Reply, image_name: str) -> str | None:
        client = self._client
        if 400 <= reply.status < 500 or reply.status in BUSY:
            raise DeclinedError(f"{client.name} did not take {image_name}: {reply.summary}", code="image-refused")
        if reply.status >= 300:
            raise client.make_unclear_upload_error(reply.summary)
        if job := find_successor(reply.body):
            return job
        state = reply.body.get("TaskState") or reply.body.get("JobState")
        if state in ("Exception", "Killed", "Cancelled"):
            said = client.mask(" ".join(list_messages(reply.body.get("Messages"))))
            raise DeclinedError(f"{client.name} did not take {image_name}: {said or state}", code="image-refused")
        return reply.location if reply.status == 202 else None

    def _describe_no_uploads(self) -> str:
        return f"{self._client.name} takes no uploads: it has no {PUSH_URI}. {BY_HAND}"

    def _describe_no_on_reset(self) -> str:
        return (
            f"{self._client.name} will not keep an image for the next reset (OnReset), "
            f"and might flash or reset the running host. {BY_HAND}"
        )


@contextmanager
def before_sending() -> Iterator[None]:
    """Turn any fault of the BMC into a DeclinedError, because it has no image yet."""
    try:
        yield
    except FirmwareError as error:
        raise DeclinedError(str(error), code=error.code) from None
