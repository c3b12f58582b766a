"""Say which trial a host runs next, if any."""

from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.evidence import recording


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        trial = recording.begin(self.folder(args["run"]), args["forgiven"])
        return {"due": True, "trial": trial} if trial else {"due": False}
