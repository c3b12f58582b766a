"""Put the planned hosts into their pools, and print the fleet's plan."""

from pathlib import Path
from typing import Any, cast

from ..plugin_utils.ansible import inventory
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.plans import PlanAction
from ..plugin_utils.run.planning import printout
from ..plugin_utils.run.session import enrolling, preparing
from ..plugin_utils.run.session.opening import OpenRun
from ..plugin_utils.store.run_folder import RunFolder


class ActionModule(PlanAction):
    def act(self, args: dict[str, Any]) -> Result:
        run, plans = cast(OpenRun, args["run"]), self.read_from_every_host(args["planned"])
        enrolled = enrolling.enrol_hosts(
            RunFolder(Path(run["path"])),
            run["seed"],
            {host: plan.get("pool") for host, plan in plans.items() if host not in run["taken"]},
            inventory.read_pool_names(self.variables),
            self.check_mode,
        )
        parts = self.copy_printouts(plans)
        for host, rounds in enrolled.drawn.items():
            parts[host] = enrolling.add_drawn_rounds(parts[host], plans[host]["pool"], rounds)
        sizes, lanes = self.share_limits(plans, parts)
        self.say(f"\n{printout.render(run['name'], run['seed'], parts, lanes, enrolled.lines)}\n")
        if self.check_mode:
            self.end_check(args["checked"], parts)
        else:
            interrupted = [host for host, plan in plans.items() if plan.get("interrupted")]
            preparing.reserve_places(interrupted, Path(run["path"]), run["controller"], self.settings.limits)
        sampled = [host for host, part in parts.items() if part.get("sampled") and not self.check_mode]
        return {
            "hosts_to_go": sum(plan["accepted"] for plan in plans.values()),
            "hosts": len(plans),
            "like_hosts": sizes,
            "first": sampled and ([*enrolled.drawn] or sampled[:1]),
        }
