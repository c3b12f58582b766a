"""After the hook that drains a host: see that it has taken the guests away."""

from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction
from ..plugin_utils.planning import safeguards
from ..plugin_utils.turns import queueing


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        turn, care = self.own_turn(), self.settings.care
        queueing.note_drained(turn, care)
        result = self.call("lock", {"state": "renewed"})
        if turn.kind and not result.get("failed"):
            safeguards.require_no_guests(care, result["guests"])
        return result
