"""After the drain hook, check that the host runs no guests."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.run.planning import validate_host
from ..plugin_utils.run.session import queueing


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        session, limits = self.own_session(), self.settings.limits
        queueing.record_drained(session, limits)
        result = self.call("lock", {"state": "renewed"})
        if session.kind and not result.get("failed"):
            validate_host.require_no_guests(limits, result["guests"])
        return result
