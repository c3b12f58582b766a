"""Record that this invocation of the run has ended."""

from pathlib import Path
from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.run.fleet import invocations
from ..plugin_utils.run.session import closing
from ..plugin_utils.run.session.host_session import HostSession
from ..plugin_utils.store.run_folder import RunFolder


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        run = args["run"]
        for host in {*self.variables["ansible_play_hosts_all"]} - {*self.variables["ansible_play_hosts"]}:
            closing.record_dropped(HostSession(host, run["controller"], run["path"]))
        invocations.end_invocation(RunFolder(Path(run["path"])), run["controller"]["id"])
        return {}
