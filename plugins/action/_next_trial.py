"""Say which trial a host runs next, if any."""

from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.run.session import trials


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        result = trials.begin_next(self.own_session(), self.settings, args["earlier_failures"])
        if line := result.pop("line", None):
            self.tell(line, "yellow")
        return result
