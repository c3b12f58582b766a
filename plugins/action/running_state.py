"""Read what the running kernel reports."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        return self.call("running_state", args, patient=False)
