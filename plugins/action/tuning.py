"""The tuning module, with an unreachable host as an ordinary failure."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        return self.call("tuning", args)
