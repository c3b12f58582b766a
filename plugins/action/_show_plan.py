"""Put the planned hosts into their pools, and print the fleet's plan."""

from pathlib import Path
from typing import Any, cast

from ..plugin_utils.ansible import inventory
from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.common.errors import InputError
from ..plugin_utils.common.text import some
from ..plugin_utils.run.planning import printout, validate_run
from ..plugin_utils.run.session import enrolling, preparing
from ..plugin_utils.run.session.opening import OpenRun
from ..plugin_utils.store.run_folder import RunFolder


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        run, plans = cast(OpenRun, args["run"]), self.read_from_every_host(args["planned"])
        enrolled = enrolling.enrol_hosts(
            RunFolder(Path(run["path"])),
            run["seed"],
            {host: plan.get("pool") for host, plan in plans.items() if host not in run["taken"]},
            inventory.read_pool_names(self.variables),
            self.check_mode,
        )
        parts = {host: cast(printout.HostPrintout, dict(plan["printout"])) for host, plan in plans.items()}
        for host, rounds in enrolled.drawn.items():
            parts[host] = enrolling.add_drawn_rounds(parts[host], plans[host]["pool"], rounds)
        limits, forks = self.settings.limits, int(self.variable("ansible_forks") or 1)
        sizes, lanes = preparing.share_limits(plans, parts, self.variables["groups"], limits, forks)
        self.say(f"\n{printout.render(run['name'], run['seed'], parts, lanes, enrolled.lines)}\n")
        if self.check_mode:
            validate_run.require_consent(self.read_from_every_host(args["checked"]))
            if refused := [host for host, part in parts.items() if part.get("refused")]:
                raise InputError(f"A run would leave out {some(refused)}; the plan says why.", code="hosts-refused")
            self.say("This was --check: nothing was changed.")
        else:
            interrupted = [host for host, plan in plans.items() if plan.get("interrupted")]
            preparing.reserve_places(interrupted, Path(run["path"]), run["controller"], limits)
        sampled = [host for host, part in parts.items() if part.get("sampled") and not self.check_mode]
        return {
            "hosts_to_go": sum(plan["accepted"] for plan in plans.values()),
            "hosts": len(plans),
            "like_hosts": sizes,
            "first": sampled and ([*enrolled.drawn] or sampled[:1]),
        }
