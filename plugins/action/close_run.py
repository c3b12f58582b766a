"""Record that this start of the run has come to its end."""

from pathlib import Path
from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.fleet import starts
from ..plugin_utils.runfolder import RunFolder
from ..plugin_utils.turns import closing
from ..plugin_utils.turns.turn import Turn


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        run = args["run"]
        for host in {*self.variables["ansible_play_hosts_all"]} - {*self.variables["ansible_play_hosts"]}:
            closing.record_dropped(Turn(host, run["controller"], run["path"]))
        starts.end_start(RunFolder(Path(run["path"])), run["controller"]["id"])
        return {}
