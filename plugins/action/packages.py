"""Install packages on the host, with the files of sidelab_package_files if there are any."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.text import some
from ..plugin_utils.workloads import shipping


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        self.hold_lock(self.settings.limits.hook_s)
        if self.settings.package_files and not self.check_mode:
            args["archive"] = self.send(lambda path: shipping.pack_flat(self.settings.package_files, path))
        result = self.call("packages", args, patient=False)
        if result.get("kept_off"):
            self.tell(f"{self.host}: installed packages, and disabled their {some(result['kept_off'], 10)}")
        return result
