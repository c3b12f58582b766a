"""Flash through a Supermicro BMC (X12, H12 and later), as its Redfish reference guide describes.

The BMC cuts the host's power to write the BIOS. So the image is uploaded and verified first, and the update is
started only once the host has shut down.
"""

from pathlib import Path

from . import packages
from .client import Reply, get_link, poll
from .device import DeclinedError, FirmwareError, OfflineFlash
from .update_service import APPLY_TIME, BY_HAND, PUSH_URI, UpdateService

# What to keep of the old BIOS. Without SMBIOS the host would lose its identity, and without the rest its way to boot.
_KEEP = {"PreserveME": True, "PreserveNVRAM": True, "PreserveSMBIOS": True, "BackupBIOS": False}
_KEEP_ON_NEWER = dict.fromkeys(
    ("PreserveOA", "PreserveSETUPCONF", "PreserveSETUPPWD", "PreserveSECBOOTKEY", "PreserveBOOTCONF"), True
)
# Boards differ in the options that they know, and nothing lists them. A board refuses a set before it takes the image.
_OPTION_SETS = (_KEEP | _KEEP_ON_NEWER, {"PreserveSMBIOS": True} | _KEEP_ON_NEWER, _KEEP)


class Supermicro(UpdateService):
    vendor = packages.SUPERMICRO

    @property
    def offline_flash(self) -> OfflineFlash | None:
        return None if self._takes_on_reset else self

    def push(self, image: Path) -> str | None:
        target = get_link(self._system, "Bios") or f"{get_link(self._system)}/Bios"
        when = "OnReset" if self._takes_on_reset else "OnStartUpdateRequest"
        for keep in _OPTION_SETS:
            reply = self._upload(image, {"Targets": [target], APPLY_TIME: when, "Oem": {"Supermicro": {"BIOS": keep}}})
            if reply.status != 400:
                break
        task = self._parse_reply(reply, image.name)
        return _find_task(reply) or task

    def shut_down(self) -> bool:
        return self._reset.shut_down()

    def start(self) -> str | None:
        client = self._client
        try:
            reply = client.require(client.request("POST", str(self._start_path), {}), "start the update")
            if task := _find_task(reply) or reply.location:
                return task
        except DeclinedError:
            raise
        except FirmwareError:
            pass  # it may have started all the same
        # Give its task time to appear, so that the host is not switched on too early.
        for _ in poll(client.grace_s):
            if self._jobs.list_open():
                break
        return None

    def switch_on(self) -> bool:
        return self._reset.switch_on()

    def _explain_cannot_push(self) -> str | None:
        name = self._client.name
        if self._takes_on_reset or PUSH_URI not in self.service:
            return super()._explain_cannot_push()
        if self._start_path is None:
            return f"{name} has no StartUpdate, and would cut the running host's power to flash it. {BY_HAND}"
        if not self._reset.allows("GracefulShutdown", "On"):
            return f"{name} flashes only a host that is off, and cannot shut this one down and start it. {BY_HAND}"
        return None

    @property
    def _takes_on_reset(self) -> bool:
        return "OnReset" in self._list_apply_times()

    @property
    def _start_path(self) -> str | None:
        return get_link(self.service, "Actions", "#UpdateService.StartUpdate")


def _find_task(reply: Reply) -> str | None:
    """Return the task that a reply is or names. Its Location may be a monitor, which the queue does not list."""
    for message in (reply.body.get("Accepted") or {}).get("@Message.ExtendedInfo") or []:
        for argument in message.get("MessageArgs") or []:
            if "/Tasks/" in str(argument):
                return get_link({"@odata.id": argument})
    return get_link(reply.body) if "TaskState" in reply.body else None
