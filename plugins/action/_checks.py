"""Run the checks after a config's first proven trial, and store their output. A failed check does not fail a trial."""

from functools import partial
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils.errors import HostError
from ..plugin_utils.ansible.connection import shorten_error
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.errors import HostLostError
from ..plugin_utils.store import checks


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        wanted = [check.for_host() for check in self.settings.checks]
        ask_host = partial(self._ask_host, args.get("login_uid"))
        if line := checks.run_if_due(self.folder(args["run"]), args["trial"], wanted, ask_host):
            self.tell(line, "yellow")
        return {}

    def _ask_host(self, login_uid: int | None, request: dict[str, Any]) -> Result:
        where = {"parent": self.settings.work_dir, "login_uid": login_uid}
        try:
            return self.call("checks", request | where, patient=False)
        except (HostLostError, HostError, OSError, AnsibleError) as error:
            return {"msg": shorten_error(error)}
