"""Print the fleet's plan."""

from pathlib import Path
from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.fleet import limits
from ..plugin_utils.model.errors import InputError
from ..plugin_utils.model.text import some
from ..plugin_utils.planning import printout, showstoppers
from ..plugin_utils.turns import preparing


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        run, care, plans = args["run"], self.settings.care, self.of_every_host(args["planned"])
        likes = {host: list(plan["turn"]["likes"]) for host, plan in plans.items() if plan["accepted"]}
        sizes = limits.count_like_hosts(likes.values(), self.variables["groups"])
        parts = {host: dict(plan["printout"]) for host, plan in plans.items()}
        lanes = int(self.variable("ansible_forks") or 1)
        if care.at_once:
            lanes = min(lanes, care.at_once.of(len(plans)))
        else:
            for host, own in likes.items():
                parts[host]["turn"] = {**parts[host]["turn"], "limits": limits.limits_for(own, sizes, care, len(plans))}
        self.say(f"\n{printout.render(run['name'], run['seed'], parts, lanes)}\n")
        if self.check_mode:
            showstoppers.require_consent(self.of_every_host(args["checked"]))
            if refused := [host for host, part in parts.items() if part.get("refused")]:
                raise InputError(f"A run would leave out {some(refused)}; the plan says why.")
            self.say("This was --check: nothing was changed.")
        else:
            interrupted = [host for host, plan in plans.items() if plan.get("interrupted")]
            preparing.reserve_places(interrupted, Path(run["path"]), run["controller"], care)
        return {"hosts_to_go": len(likes), "like_hosts": sizes}
