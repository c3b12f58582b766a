"""Made-up hosts that go through the real plan, draw, proof, run folder and looks, with no Ansible and no boot."""

import os
import random
from dataclasses import replace

from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.fleet.invocations import Invocation
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session import enrolling, looking, recording
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import controller, host_state, schedule
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder

from . import hosts
from .reports import SEED, admit, measured

AUTO = {
    "matrix": [{"name": "Stock"}, {"name": "New", "cmdline": "loglevel=3"}],
    "workloads": [{"name": "build", "command": "make"}],
    "rounds": "auto",
    "budget": "3%",
    "pool": "db",
}


class Shard:
    """One controller of a run. `costs` has each host's extra time in percent, or a function of the round."""

    def __init__(self, path, costs, noise=0.01, kernels=None, inventory=None, **settings):
        self.run, self.costs, self.noise, self.kernels = RunFolder(path), costs, noise, kernels or {}
        self.run.create(SEED)
        self.said, self.sessions = [], []
        ours = controller.describe(os.getpid()) | {"id": f"shard-{random.random()}"}
        self.invocation = Invocation(ours, [*costs], "", "", "")
        self.invocation.write(self.run)
        parsed, applicants = hosts.settings(**AUTO | settings), {}
        parsed.validate()
        for host in costs:
            survey = hosts.survey(hosts.state(kernel=self._kernel(host)))
            applicants[host] = admit(self.run.host(host), parsed, survey)["pool"]
        inventory = dict.fromkeys(inventory or costs, parsed.pool or "")
        self.plan = "\n".join(enrolling.enrol_hosts(self.run, SEED, applicants, inventory, False).lines)
        self.due = [*costs]

    def _kernel(self, host):
        return self.kernels.get(host, "6.8.0")

    def measure(self, host, stop_after=None):
        folder = self.run.host(host)
        if schedule.list_remaining(looking.assign_rounds(self.run, host, SEED), folder):
            self.sessions.append(host)
            hosts.mark_drained(folder)
        while stop_after != 0 and (trial := recording.begin_trial(folder, [])):
            stop_after = stop_after and stop_after - 1
            state = hosts.trial_state(trial["config"]["cmdline"], trial["token"], kernel=self._kernel(host))
            cost = self.costs[host](trial["slot"]["round"]) if callable(self.costs[host]) else self.costs[host]
            seconds = 100 + cost * (trial["config"]["name"] != "Stock")
            seconds *= random.Random("{} {round} {config}".format(host, **trial["slot"])).lognormvariate(0, self.noise)
            outcome = measured(state, seconds)
            assert recording.store_trial(folder, trial, {"armed_in_boot": "earlier", "measured": outcome})[1]
        host_state.update(folder, lambda _: host_state.HostState(stopped="asked to stop" if stop_after == 0 else ""))

    def look(self):
        self.due, awaited = looking.Observer(self.run, SEED, {*self.costs}, self.said.append).look()
        return awaited

    def take_pass(self):
        for host in self.due:
            self.measure(host)
        return self.look()

    def finish(self):
        self.take_pass()
        while self.due:
            self.take_pass()
        replace(self.invocation, ended=True).write(self.run)
        return self


def fleet(hosts, cost=0, prefix="db"):
    return {f"{prefix}{number}": cost for number in range(hosts)}
