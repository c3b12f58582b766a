"""Print the fleet's plan."""

from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.model.errors import InputError
from ..plugin_utils.model.text import some
from ..plugin_utils.planning import gate, printout


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        plans = self.of_every_host(args["planned"])
        parts = {host: plan["printout"] for host, plan in plans.items()}
        self.say(f"\n{printout.render(args['run']['name'], args['run']['seed'], parts)}\n")
        if self.check_mode:
            gate.require_consent(self.of_every_host(args["checked"]))
            if refused := [host for host, plan in plans.items() if not plan["accepted"]]:
                raise InputError(f"A run would leave out {some(refused)}; the plan says why.")
            self.say("This was --check: nothing was changed.")
        return {}
