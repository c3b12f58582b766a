"""A made-up host that goes through the real plan, schedule, proof and run folder, with no boot."""

import random

from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import precision
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session import recording
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder

from . import hosts
from .reports import SEED, admit, measured

# What turns each mitigation off, and the seconds that it adds to 100.
MITIGATIONS = {"meltdown": ("pti=off", 20), "spectre_v2": ("spectre_v2=off", 5)}
LINES = {name: hosts.MITIGATED[name] for name in MITIGATIONS}


def run(path, noise=0.002, lines=LINES, trials=None, **settings):
    """Run or resume, for at most so many trials. Return the plan's printout and the configs that were booted."""
    folder, survey = RunFolder(path).host("db1"), hosts.survey(hosts.state(lines=lines))
    RunFolder(path).create(SEED)
    parsed = hosts.settings(workloads=[{"name": "build", "command": "make"}], **settings)
    parsed.validate()
    planned = admit(folder, parsed, survey)
    hosts.mark_drained(folder)
    booted = []
    for _ in range(2):
        while len(booted) != trials and (trial := recording.begin_trial(folder, planned["earlier_failures"])):
            line, proven = recording.store_trial(folder, trial, _boot(trial, lines, noise))
            assert proven, line
            booted.append(trial["config"]["name"])
        if len(booted) != trials:
            precision.plan_second_stage(folder, SEED, parsed.baseline)
    hosts.mark_stock(folder)
    return "\n".join(planned["printout"]["lines"]), booted


def _boot(trial, lines, noise):
    tokens = trial["config"]["cmdline"] or []
    off = [name for name, (switch, _) in MITIGATIONS.items() if {switch, "mitigations=off"} & {*tokens}]
    state = hosts.trial_state(tokens, trial["token"], lines | dict.fromkeys(off, "Vulnerable"))
    seconds = 100 + sum(cost for name, (_, cost) in MITIGATIONS.items() if name not in off)
    seconds *= random.Random(str(trial["slot"])).lognormvariate(0, noise)
    return {"armed_in_boot": "earlier", "measured": measured(state, seconds)}
