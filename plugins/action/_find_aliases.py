"""Find the inventory's names that lead to one machine."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.run.planning.resuming import has_begun
from ..plugin_utils.store.run_folder import RunFolder


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        run, names = RunFolder(Path(args["run"]["path"])), defaultdict(list)
        for host in self.variables["ansible_play_hosts"]:
            if survey := self.variables["hostvars"][host].get(args["surveyed"], {}).get("survey"):
                names[survey["instance"]].append(host)
        aliases: dict[str, str] = {}
        for alike in (each for each in names.values() if len(each) > 1):
            first, *others = sorted(alike, key=lambda host: not has_begun(run.host(host)))
            aliases |= dict.fromkeys(others, first)
        return {"aliases": aliases}
