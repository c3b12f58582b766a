"""Choose a microcode patch on the controller, and send it to the host as an early initrd."""

import base64
from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.axes.cmdline import entry
from ..plugin_utils.axes.microcode import choice, initrd
from ..plugin_utils.axes.microcode.axis import MicrocodeAxis
from ..plugin_utils.common.config import Microcode
from ..plugin_utils.common.errors import located


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        if isinstance(args["source"], dict):
            planned = Microcode(**args["source"])
        else:
            with located("microcode_source"):
                asked = MicrocodeAxis().parse(args["source"])
            result = self.call("survey", {"boot": True})
            if result.get("failed"):
                return result
            planned, _ = choice.fit(asked, result["survey"], self.settings.project)
        remove, add = entry.list_microcode_edits(planned)
        revision = None if planned.revision is None else f"{planned.revision:#x}"
        known = {"early_initrd": None, "add": add, "remove": remove, "revision": revision}
        if planned.is_from_bios:
            return known
        content = initrd.pack_patch(choice.planned_patch(planned, self.settings.project))
        return {**known, **self.call("microcode", {"content": base64.b64encode(content).decode()})}
