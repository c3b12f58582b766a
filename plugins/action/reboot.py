"""Reboot a host through its firmware and boot loader, and wait for a new boot."""

from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction
from ..module_utils.observe.state import boot_id
from ..plugin_utils.rebooting import RebootError


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        if not self.settings.reboot_ok:
            raise RebootError("it needs a reboot, and that needs consent. Set sidelab_reboot_ok: true")
        if self._connection.transport == "local":
            raise RebootError("it is the machine that runs this playbook, which is never rebooted")
        if self.check_mode:
            return {"changed": True}
        before, after = self.rebooter().reboot(boot_id())
        return {"changed": True, "previous_boot_id": before, "boot_id": after}
