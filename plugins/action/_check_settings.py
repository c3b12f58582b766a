"""Parse one host's settings. A problem is returned, not raised, so that one message can list those of all hosts."""

from typing import Any

from ..plugin_utils.ansible import inventory
from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.run.planning import request, validate_run
from ..plugin_utils.run.session import recalling


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        if stray := inventory.find_stray_argument(self._task):
            return {"problem": validate_run.describe_stray_argument(stray)}
        if unread := inventory.find_unread_settings(self._task, self.host):
            return {"problem": validate_run.describe_unread(unread, inventory.list_inventory_folders(self._task))}
        result: Result = dict(request.summarise_settings(self.settings))
        result["vetoes"] = bool(result.get("lacks_consent")) and self.is_vetoed
        if self.settings.goal and not result["problem"]:
            sessions = recalling.find_open_sessions(self.settings.reports_dir, self.host)
            result["left_by_a_change"] = any(session.run.is_change for session in sessions)
        return result
