"""Print the plan of an apply or a revert."""

from typing import Any, cast

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.common.errors import InputError
from ..plugin_utils.common.text import one_line, some
from ..plugin_utils.run.changing import planning
from ..plugin_utils.run.planning import printout, validate_run
from ..plugin_utils.run.session import preparing


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        plans, goal = self.read_from_every_host(args["planned"]), self.change_settings.goal
        parts = {host: cast(printout.HostPrintout, dict(plan["printout"])) for host, plan in plans.items()}
        forks = int(self.variable("ansible_forks") or 1)
        sizes, lanes = preparing.share_limits(plans, parts, self.variables["groups"], self.settings.limits, forks)
        lines = [f"Plan for {args['run']['name']}", *printout.group_hosts(parts), "", planning.summarise_plans(parts)]
        self.say("\n".join(map(one_line, ["", *lines, *printout.forecast(parts, lanes), ""])))
        if self.check_mode:
            validate_run.require_consent(self.read_from_every_host(args["checked"]), goal)
            if refused := [host for host, part in parts.items() if part.get("refused")]:
                raise InputError(
                    f"The {goal} would leave out {some(refused)}; the plan says why.", code="hosts-refused"
                )
            self.say("This was --check: nothing was changed.")
        return {"hosts": len(plans), "like_hosts": sizes}
