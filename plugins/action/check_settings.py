"""Parse one host's settings. The problem, if any, is returned so that the fleet's are reported as one."""

from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.planning import outline


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        result = outline.of(self.settings)
        return result | {"vetoes": bool(result.get("lacks_consent")) and self.is_vetoed}
