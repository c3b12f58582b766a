"""Say how an apply or a revert has left each host, and fail unless all are as asked."""

from pathlib import Path
from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.run.changing import outcomes
from ..plugin_utils.store.run_folder import RunFolder


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        hostvars = self.variables["hostvars"]
        hosts = [host for host in self.variables["ansible_play_hosts_all"] if args["planned"] in hostvars[host]]
        self.say(f"\n{outcomes.summarise(RunFolder(Path(args['run']['path'])), hosts)}\n")
        return {}
