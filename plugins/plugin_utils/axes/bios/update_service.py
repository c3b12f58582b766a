"""A BMC's update service: upload a BIOS image, and read the lowest version that the BMC accepts.

The upload is the "multipart HTTP push" of the Redfish specification (DSP0266).
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from .client import BUSY, Client, Reply, Resource, get_link, list_messages, strip_host
from .device import DeclinedError, FirmwareError
from .jobs import find_successor

PUSH_URI = "MultipartHttpPushUri"
# Never upload without this: Lenovo's and AMI's BMCs would flash the running host at once.
ON_RESET = {"@Redfish.OperationApplyTime": "OnReset"}
BLOCK_BYTES = 2**20
_BIOS = re.compile(r"bios|uefi|system rom", re.IGNORECASE)
_NOT_IN_USE = re.compile(r"previous|available|backup|redundant|golden|staging", re.IGNORECASE)


def explain_cannot_flash(bmc_name: str, service: Resource) -> str | None:
    """Say why this update service cannot be used, or return None if it can."""
    if PUSH_URI not in service:
        return _describe_no_uploads(bmc_name)
    apply_times = (service.get(f"{PUSH_URI}@Redfish.OperationApplyTimeSupport") or {}).get("SupportedValues")
    return _describe_no_on_reset(bmc_name) if apply_times and "OnReset" not in apply_times else None


def find_lowest_version(client: Client, service: Resource) -> str | None:
    """Return the lowest BIOS version that can be flashed, or None if the BMC does not show it."""
    with suppress(FirmwareError):
        for listed in client.list_members(get_link(service, "FirmwareInventory")):
            # A collection may give a member's id and none of its other fields.
            entry = listed if "Version" in listed else client.find(get_link(listed))
            label = f"{entry.get('Id')} {entry.get('Name')}"
            if _BIOS.search(label) and not _NOT_IN_USE.search(label) and entry.get("LowestSupportedVersion"):
                return str(entry["LowestSupportedVersion"])
    return None


def push_image(client: Client, root: Resource, image: Path) -> str | None:
    """Upload an image for the next reset. Return the path of its task, if the BMC names one.

    Raise DeclinedError only where the BMC certainly has no image. After any other error it may have one.
    """
    with ExitStack() as stack:
        try:
            path = _find_push_path(client, root)
            form = _Form(stack.enter_context(image.open("rb")), image.name)
        except FirmwareError as error:
            raise DeclinedError(str(error), code=error.code) from None
        except OSError as error:
            raise DeclinedError(f"{image} cannot be read: {error.strerror}", code="unreadable-file") from None
        reply = client.upload(path, form, form.headers)
    return _parse_reply(client, reply, image.name)


class _Form:
    """The body of an upload. Each iteration reads the image from its start, one block at a time."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        try:
            from urllib3 import encode_multipart_formdata  # slow to load, and only a flash needs it
        except ImportError:
            message = "flashing through a BMC needs the Python library urllib3 on the controller. Install it"
            raise DeclinedError(message, code="missing-library") from None
        # urllib3 builds the form in memory, so it gets a marker in place of the image.
        marker = uuid4().hex.encode()
        encoded, content_type = encode_multipart_formdata(
            {
                "UpdateParameters": (None, json.dumps(ON_RESET), "application/json"),  # type: ignore[dict-item]
                "UpdateFile": (name, marker, "application/octet-stream"),
            }
        )
        self._file = file
        self._before, self._after = encoded.split(marker)
        # Without a length, Python would send the body in chunks, which not every BMC accepts.
        length = len(self._before) + os.fstat(file.fileno()).st_size + len(self._after)
        self.headers = {"Content-Type": content_type, "Content-Length": str(length)}

    def __iter__(self) -> Iterator[bytes]:
        yield self._before
        self._file.seek(0)
        while block := self._file.read(BLOCK_BYTES):
            yield block
        yield self._after


def _find_push_path(client: Client, root: Resource) -> str:
    uri = client.find(get_link(root, "UpdateService")).get(PUSH_URI)
    if not isinstance(uri, str):
        raise DeclinedError(_describe_no_uploads(client.name), code="no-uploads")
    return strip_host(uri)


def _parse_reply(client: Client, reply: Reply, image_name: str) -> str | None:
    if reply.status == 400 and re.search("ApplyTime|OnReset", json.dumps(reply.body.get("error"))):
        raise DeclinedError(_describe_no_on_reset(client.name), code="no-on-reset")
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


def _describe_no_uploads(bmc_name: str) -> str:
    return f"{bmc_name} takes no uploads ({PUSH_URI}). Update its firmware, or flash by hand"


def _describe_no_on_reset(bmc_name: str) -> str:
    return (
        f"{bmc_name} will not keep an image for the next reset (OnReset), and might flash or reset the running host. "
        "Update its firmware, or flash by hand with a manual config"
    )
