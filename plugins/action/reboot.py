"""Reboot a host through its firmware and boot loader, and wait for a new boot."""

import time
from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction
from ..module_utils.observe.state import boot_id
from ..plugin_utils.rebooting import Rebooter, RebootError


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        if not self.settings.reboot_ok:
            raise RebootError("it needs a reboot, and that needs consent. Set sidelab_reboot_ok: true")
        if self._connection.transport == "local":
            raise RebootError("it is the machine that runs this playbook, which is never rebooted")
        if self.check_mode:
            return {"changed": True}
        started, rebooter = time.monotonic(), Rebooter(self.probe, self.settings.reboot_timeout_s)
        before = args.get("from_boot") or rebooter.current_boot_id() or self.await_host()
        rebooter.go_down(before, boot_id())
        timings = self.turn.timing.reboots if self.turn and self.turn.timing else None
        after = self.await_host(other_than=before, quickest_s=timings.quickest() if timings else 0)
        if timings and not self.waited:
            timings.add(time.monotonic() - started)
        return {"changed": True, "previous_boot_id": before, "boot_id": after}
