"""Warn of a failure that must not stop the play."""

from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.common.failures import summarise_failure


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        self.tell(f"{self.host}: WARNING: {args['about']}: {summarise_failure(args['failure'])}", "yellow")
        return {}
