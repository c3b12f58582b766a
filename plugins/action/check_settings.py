"""Parse one host's settings. The problem, if any, is returned so that the fleet's are reported as one."""

from typing import Any

from ..adapters import inventory
from ..adapters.controller import Action, Result
from ..plugin_utils.planning import outline, showstoppers


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        if unread := inventory.find_unread_settings(self._task, self.host):
            return {"problem": showstoppers.describe_unread(unread, inventory.list_inventory_folders(self._task))}
        result = outline.of(self.settings)
        return result | {"vetoes": bool(result.get("lacks_consent")) and self.is_vetoed}
