"""Made-up pools that go through a screening's real plan, deal, schedule, proof and run folder, with no boot."""

import random

from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session import enrolling, recording
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder

from . import hosts
from .reports import SEED, admit, measured

# For each part: its vulnerability, its switch, and the seconds that it adds to 100.
PARTS = {
    "PTI": ("meltdown", "pti=off", 6),
    "Spectre v1": ("spectre_v1", "nospectre_v1", 0),
    "Spectre v2": ("spectre_v2", "spectre_v2=off", 10),
    "Buffer clearing": ("mds", "mds=off", 3),
    "GDS microcode": ("gather_data_sampling", "gather_data_sampling=off", 2),
}
COSTS = {part: cost for part, (*_, cost) in PARTS.items()}
LINES = {name: hosts.MITIGATED[name] for name, *_ in PARTS.values()}


def name_hosts(number, prefix="db"):
    return [f"{prefix}{at}" for at in range(number)]


def plan(path, names, refused=(), dry_run=False, own=None, **given):
    """Plan as one controller does. `own` has settings by host. Return the pools' lines in the printed plan."""
    run, survey = RunFolder(path), hosts.survey(hosts.state(lines=LINES))
    if not dry_run:
        run.create(SEED)
    applicants = dict.fromkeys(refused)
    for name in refused:
        hosts.mark_refused(run.host(name), "it does not answer")
    for name in names:
        usual = {"matrix": "screening", "workloads": [{"name": "build", "command": "make"}]}
        settings = hosts.settings(**usual | given | (own or {}).get(name, {}))
        applicants[name] = admit(run.host(name), settings, survey, dry_run)["pool"]
    return "\n".join(enrolling.enrol_hosts(run, SEED, applicants, {}, dry_run).lines)


def measure(path, names, most=None, broken=(), together=0):
    """Run at most so many trials on each host. The `broken` configs fail. Return each host's boots."""
    booted = {}
    for name in names:
        folder, booted[name] = RunFolder(path).host(name), []
        forgiven = [*folder.void_counts().elements()]
        hosts.mark_drained(folder)
        while len(booted[name]) != most and (trial := recording.begin_trial(folder, forgiven)):
            config = trial["config"]["name"]
            outcome = {"failure": {"msg": "it panicked"}} if config in broken else _boot(name, trial, together)
            line, proven = recording.store_trial(folder, trial, outcome)
            assert proven or config in broken, line
            booted[name].append(config)
        hosts.mark_stock(folder)
    return booted


def _boot(host, trial, together):
    tokens = trial["config"]["cmdline"] or []
    on = {part for part, (_, switch, _) in PARTS.items() if switch not in tokens}
    lines = LINES | {name: "Vulnerable" for part, (name, *_) in PARTS.items() if part not in on}
    state = hosts.trial_state(tokens, trial["token"], lines)
    seconds = 100 + sum(COSTS[part] for part in on) + together * ({"PTI", "Spectre v2"} <= on)
    seconds *= random.Random(host).uniform(0.5, 2) * random.Random(f"{host}{trial['slot']}").lognormvariate(0, 0.001)
    return {"armed_in_boot": "earlier", "measured": measured(state, seconds)}
