"""Read a host's default entry and the files that it is made from, and work out what a change would write."""

from typing import Any

from ..module_utils import cmdline_masking
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.errors import HostRefusedError
from ..plugin_utils.run.changing.reading import build_request
from ..plugin_utils.settings.changing import REVERT


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        target, survey = self.change_settings.target, args["survey"]
        if target is None or (self.settings.goal == REVERT and not survey["boot"].get("applied")):
            return {"reads_bios": False}
        if self.on_windows:
            raise HostRefusedError(
                "it runs Windows, and sidelab_desired is for Linux. Leave it unset there", code="wrong-system"
            )
        request = build_request(target, survey)
        found = self.call("permanent", request, patient=False)
        if found.get("failed"):
            return found
        state = survey["state"]
        if cmdline_masking.hide(request["add"]) != request["add"]:
            read = self.call("running_state", {"keep": request["add"]}, patient=False)
            if read.get("failed"):
                return read
            state = {**state, "cmdline": read["state"]["cmdline"]}
        applied = found["facts"]["applied"]
        reads_bios = bool(target.bios or (applied and applied["notes"].get("bios")))
        return {"request": request, "facts": found["facts"], "state": state, "reads_bios": reads_bios}
