"""For the playbook restore: wait for a host that a run has left without an answer, and power-cycle it if need be."""

from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        if self.turn and self.turn.is_open and not self.check_mode:
            self.await_host()
        return {}
