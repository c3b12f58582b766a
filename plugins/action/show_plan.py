"""Print the fleet's plan."""

from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.model.errors import InputError
from ..plugin_utils.model.text import some
from ..plugin_utils.planning import printout, showstoppers
from ..plugin_utils.turns import preparing
from ..plugin_utils.turns.turn import Turn


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        plans = self.of_every_host(args["planned"])
        parts = {host: plan["printout"] for host, plan in plans.items()}
        at_once, lanes = self.settings.care.at_once, int(self.variable("ansible_forks") or 1)
        lanes = min(lanes, at_once.of(len(plans))) if at_once else lanes
        self.say(f"\n{printout.render(args['run']['name'], args['run']['seed'], parts, lanes)}\n")
        if self.check_mode:
            showstoppers.require_consent(self.of_every_host(args["checked"]))
            if refused := [host for host, plan in plans.items() if not plan["accepted"]]:
                raise InputError(f"A run would leave out {some(refused)}; the plan says why.")
            self.say("This was --check: nothing was changed.")
        else:
            preparing.keep_places([Turn.from_stored(plan["turn"]) for plan in plans.values() if plan["accepted"]])
        return {"hosts_to_go": sum(plan["accepted"] for plan in plans.values())}
