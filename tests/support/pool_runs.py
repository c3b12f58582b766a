"""A run of made-up pools, through the real plan, proof and run folder. Each asks whether to take an update."""

import random
from dataclasses import dataclass, field

from ansible_collections.sidelab.fleet.plugins.plugin_utils.report import census as census_files
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions import census
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session import enrolling, recording
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder

from . import hosts
from .reports import SEED, admit, measured

SAFE = dict.fromkeys(hosts.MITIGATED, "Not affected") | {"spectre_v1": hosts.MITIGATED["spectre_v1"]}
GDS_OPEN = SAFE | {"gather_data_sampling": "Vulnerable: No microcode"}
GDS_CLOSED = SAFE | {"gather_data_sampling": "Mitigation: Microcode"}
MDS_OPEN = {"mds": hosts.CLEARING}


@dataclass
class Pool:
    name: str
    size: int
    # The update's true overhead in percent, by workload.
    costs: dict
    cpu: str = "Example CPU"
    stock: dict = field(default_factory=SAFE.copy)
    updated: dict = field(default_factory=SAFE.copy)
    measured: int = 5
    noise: float = 0.002
    settings: dict = field(default_factory=dict)
    emulated: bool = False

    @property
    def hosts(self):
        return [f"{self.name}{number:02}" for number in range(1, self.size + 1)]

    def survey(self):
        survey = hosts.survey(hosts.state(lines=self.stock), self.cpu)
        survey["machine"]["emulated"] = self.emulated
        return survey


FOUR = [
    Pool("web", 40, {"nginx": 1.5}, "Xeon Gold 6338", GDS_OPEN, GDS_CLOSED),
    Pool("db", 20, {"postgres": 9, "backup": 2}, "Xeon Gold 6248", GDS_OPEN, GDS_CLOSED),
    Pool("batch", 60, {"build": 3}, "EPYC 7543", noise=0.015),
    Pool("kvm", 30, {"guests": 1}, "Xeon Gold 6130", GDS_OPEN | MDS_OPEN, GDS_CLOSED | MDS_OPEN),
]


def write_pools(path, pools, **given):
    """Only the first `measured` hosts of each pool are in the run, as under --limit."""
    run, applicants = RunFolder(path), {}
    run.create(SEED)
    matrix = [{"name": "Stock"}, {"name": "Update", "kernel": "6.12.0"}]
    for pool in pools:
        workloads = [{"name": name, "command": "true"} for name in pool.costs]
        own = {"matrix": matrix, "workloads": workloads, "rounds": 1, "pool": pool.name, "budget": "3%"}
        settings = hosts.settings(**own | given | pool.settings)
        for name in pool.hosts[: pool.measured]:
            folder, survey = run.host(name), pool.survey()
            survey["boot"]["kernels"] = ["6.8.0", "6.12.0"]
            applicants[name] = admit(folder, settings, survey)["pool"]
            hosts.mark_drained(folder)
            while trial := recording.begin_trial(folder, []):
                line, proven = recording.store_trial(folder, trial, _boot(pool, name, trial))
                assert proven, line
            hosts.mark_stock(folder)
    inventory = {name: pool.name for pool in pools for name in pool.hosts}
    enrolling.enrol_hosts(run, SEED, applicants, inventory, False)
    return path


def write_survey(folder, pools):
    surveys = {host: pool.survey() for pool in pools for host in pool.hosts}
    names = {host: pool.name for pool in pools for host in pool.hosts}
    census_files.write(census.take(surveys, {}, None, names), folder)
    return folder


def _boot(pool, host, trial):
    config, chance = trial["config"], random.Random(f"{host} {trial['slot']}")
    is_updated = config["name"] != "Stock"
    lines = pool.updated if is_updated else pool.stock
    state = hosts.trial_state(None, trial["token"], lines, kernel=config.get("kernel") or "6.8.0")
    outcome = measured(state, 0)
    outcome["workloads"] = {
        name: measured(state, (100 + cost * is_updated) * chance.lognormvariate(0, pool.noise))["workloads"]["build"]
        for name, cost in pool.costs.items()
    }
    return {"armed_in_boot": "earlier", "measured": outcome}
