"""Look at the pools that have `sidelab_rounds: auto`, and return the hosts that they need next."""

from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.run.session.host_session import HostSession
from ..plugin_utils.run.session.looking import Observer


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        plans = {host: plan for host, plan in self.read_from_every_host(args["planned"]).items() if plan["accepted"]}
        if not plans:
            return {"hosts": [], "hosts_to_go": 0}
        session = HostSession.from_stored(next(iter(plans.values()))["session"])
        observer = Observer(session.run, args["seed"], {*plans}, self.tell)
        hosts = observer.await_hosts(self.settings.limits.pause_s, session.why_no_more_trials)
        return {"hosts": hosts, "hosts_to_go": len(hosts)}
