"""One step of the role bios. The passwords are read here, so that no task argument holds them."""

import re
from contextlib import nullcontext, suppress
from dataclasses import asdict, fields
from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.axes.bios import bmc, request
from ..plugin_utils.axes.bios.device import FirmwareError
from ..plugin_utils.axes.bios.steps import Options, Progress, Steps
from ..plugin_utils.common.config import Bios
from ..plugin_utils.common.errors import HostLostError, InputError, located
from ..plugin_utils.common.failures import summarise_failure

# How many reboot timeouts a step may take: an upload, its task, and the reboot that follows.
LONGEST_STEP = 6


class ActionModule(RemoteAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result = super().run(tmp, task_vars)
        return {**result, "may_be_flashing": self._may_be_flashing()} if result.get("failed") else result

    def _may_be_flashing(self) -> bool:
        """Return True if a flash may be in progress. The host must not be rebooted after this failure then."""
        try:
            return self.bios_journal.may_be_flashing()
        except InputError:
            return True

    def act(self, args: dict[str, Any]) -> Result:
        step, typed = args["step"], args.get("config") or None
        if step in ("apply", "restore") and typed is None and not self.bios_journal.exists():
            if step == "restore" and not self.check_mode:
                self._set_bitlocker("resumed")
            return asdict(Progress())
        with located("bios_config"):
            asked = None if typed is None else request.parse(typed)
            images = list(request.images_within(typed, self.settings.project))
        # The journal names the original image, so an error in today's matrix must not block a restore.
        with suppress(InputError) if step == "restore" else nullcontext():
            images = request.one_per_version([*images, *self.settings.bios_images])
        steps = Steps(self._module, self.bios_journal, self._read_options(images))
        if step == "survey":
            return {"survey": asdict(steps.survey())}
        if step == "read":
            # A BMC that is busy after a boot can take longer than the lease.
            self.hold_lock(self.settings.reboot_timeout_s)
            reading = steps.read(asked)
            if self.session and self.session.is_open:
                self.session.note(bios=reading)
            return {"reading": reading}
        if self.check_mode:
            return asdict(Progress(changed=step == "restore" or steps.would_change(asked)))
        return asdict(self._change(steps, asked, args))

    def _change(self, steps: Steps, asked: Bios | None, args: dict[str, Any]) -> Progress:
        step = args["step"]
        # Extend the lock, so that the watchdog does not reboot a host whose firmware is being written.
        # A restore goes on even if the host does not answer: it can still use the BMC.
        with suppress(HostLostError) if step == "restore" else nullcontext():
            self.hold_lock(LONGEST_STEP * self.settings.reboot_timeout_s)
        earlier = args.get("before") or {}
        before = Progress(**{each.name: earlier[each.name] for each in fields(Progress) if each.name in earlier})
        if self.on_windows and (step == "restore" or steps.would_change(asked)):
            with suppress(HostLostError) if step == "restore" else nullcontext():
                self._set_bitlocker("suspended")
        progress = steps.restore(before) if step == "restore" else steps.apply(asked, before, args.get("reboot", False))
        if not (progress.reboot_first or progress.staged):
            self._set_bitlocker("resumed")
        return progress

    def _set_bitlocker(self, state: str) -> None:
        """Suspend or resume BitLocker. After a failed step it stays suspended, because the flash may still happen."""
        if self.on_windows:
            self._call_firmware({"bitlocker": state}, patient=False)

    def _read_options(self, images: list[request.Image]) -> Options:
        settings = self.settings
        return Options(
            bmc=settings.bmc if settings.bmc and settings.bmc.protocol == bmc.REDFISH else None,
            password=settings.bios_password,
            images=images,
            ignore=settings.bios_ignore,
            flash_ok=settings.flash_ok,
            reboot_ok=settings.reboot_ok,
            timeout_s=settings.reboot_timeout_s,
        )

    def _module(self, **args: Any) -> dict[str, Any]:
        if "image" in args:
            # A vendor's updater may depend on the file's name.
            name = re.sub(r"[^\w.-]", "_", args["image"].name) if self.on_windows else "firmware.cab"
            args["image"] = self.upload(args["image"], name)
        # Do not retry a survey, which has changed nothing, or a flash, which must not run twice.
        return self._call_firmware(args, patient=self._task.args["step"] != "survey" and "image" not in args)

    def _call_firmware(self, args: dict[str, Any], patient: bool) -> Result:
        result = self.call("firmware", args, patient=patient)
        if result.get("failed"):
            raise FirmwareError(summarise_failure(result), code=result.get("code", "module-failed"))
        return result
