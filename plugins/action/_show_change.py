"""Print the plan of an apply or a revert."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.plans import PlanAction
from ..plugin_utils.common.text import one_line
from ..plugin_utils.run.changing import planning
from ..plugin_utils.run.planning import printout


class ActionModule(PlanAction):
    def act(self, args: dict[str, Any]) -> Result:
        plans = self.read_from_every_host(args["planned"])
        parts = self.copy_printouts(plans)
        sizes, lanes = self.share_limits(plans, parts)
        lines = [f"Plan for {args['run']['name']}", *printout.group_hosts(parts), "", planning.summarise_plans(parts)]
        self.say("\n".join(map(one_line, ["", *lines, *printout.forecast(parts, lanes), ""])))
        if self.check_mode:
            self.end_check(args["checked"], parts)
        return {"hosts": len(plans), "like_hosts": sizes}
