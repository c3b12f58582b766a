"""Set the CPU's governor and turbo, or put them back."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        state = args.pop("state", "present")
        return self.call("run_time", {"state": state, "kind": "tuning", "values": args})
