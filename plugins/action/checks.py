"""Run the checks after a config's first proven trial, and store their output. Their failure is no trial's."""

from typing import Any

from ansible.errors import AnsibleError

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction, plain
from ..plugin_utils.evidence import checks
from ..plugin_utils.model.text import one_line
from ..plugin_utils.planning.failures import failure_text
from ..plugin_utils.rebooting import HostLostError
from ..plugin_utils.runfolder import Slot


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        folder, slot, config = self.folder(args["run"]), Slot(**args["trial"]["slot"]), args["trial"]["config"]
        wanted = [check.for_host() for check in self.settings.checks]
        boot_id = checks.due_in_boot(folder, slot, wanted)
        if boot_id is None:
            return {}
        request = {"checks": wanted, "config": config["name"], "per_process": config["per_process"]}
        request |= {"boot_id": boot_id, "parent": self.settings.work_dir, "login_uid": args.get("login_uid")}
        try:
            result = self.call("checks", request, patient=False)
        except (HostLostError, AnsibleError) as error:
            result = {"msg": plain(error)}
        if "checks" not in result:
            self.say(one_line(f"{self.host}: {config['name']}: no check ran: {failure_text(result)}"), "yellow")
        checks.store(folder, slot, wanted, result)
        return {}
