"""Reports from CSV text, and run folders without a run."""

import json

from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import admission, planner
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder

from . import hosts

CYBERUS = """config,value,unit
No mitigations,89,s
Spectre & Meltdown,89,s
+ ZombieLoad,92,s
+ TAA,92,s
+ NOSMT,112,s
"""
SEED = 7
QUIET = {"busy_ticks": 0, "steal_ticks": 0, "throttle_events": 0}


def report(out, *sources):
    """Run the command, and return overhead.json."""
    assert main(["report", *map(str, sources), "--out", str(out)]) == 0
    return json.loads((out / "overhead.json").read_text())


def measured(state, seconds):
    """What a host returns from a quiet trial of one workload, `build`."""
    runs = [{"warmup": False, "seconds": seconds, "stdout": "", "stderr": ""}]
    workloads = {"build": {"failure": None, "runs": runs, "noise_before": QUIET, "noise_after": QUIET}}
    return {"before": state, "after": dict(state), "settled": {"busy_cpus": 0}, "workloads": workloads}


def admit(folder, settings, survey, dry_run=False):
    """Plan a host, or resume its plan, as the role `plan` does. Return what its session is told."""
    plan, stock = admission.plan_or_resume(folder, settings, survey, SEED, None)
    return admission.admit(plan, settings, stock, folder, dry_run)


def write_host(folder, survey, plan, boot, change):
    """`boot` gives a state and seconds for a slot, its config and a token."""
    folder.write("survey", survey)
    folder.write("plan", plan.stored())
    hosts.mark_stock(folder)
    for slot in plan.slots:
        token = f"{abs(hash((str(folder.path), slot))):016x}"[:16]
        trial = {"round": slot.round, "config": plan.config(slot).name, "token": token, "failure": None}
        trial |= {"rebooted": True, "armed_in_boot": "earlier", **measured(*boot(slot, plan.config(slot), token))}
        if change:
            change(trial)
        folder.store_trial(slot, trial, void=False)


def write_run(path, names=("db1",), rounds=3, stock=None, change=None, **given):
    """A run in which mitigations cost 10%. `change` may alter each trial before it is stored."""
    run = RunFolder(path)
    run.create(SEED)
    matrix = [
        {"name": "Off", "cmdline": "mitigations=off"},
        {"name": "Stock"},
        {"name": "Auto", "cmdline": "mitigations=auto"},
    ]
    workloads = [{"name": "build", "command": "make"}]
    settings = hosts.settings(**{"matrix": matrix, "rounds": rounds, "workloads": workloads, **given})
    survey = hosts.survey(hosts.state(**(stock or {})), kernels=["6.12.0", "7.0.0"])

    def boot(slot, config, token):
        lines, seconds = (hosts.UNMITIGATED, 100) if config.name == "Off" else (None, 110)
        state = hosts.trial_state(config.cmdline, token, lines, **(stock or {}))
        return state, seconds + slot.round * slot.config % 3 / 10

    for name in names:
        write_host(run.host(name), survey, planner.make_plan(name, settings, survey, SEED, None), boot, change)
    return path


def imported(capsys, folder, config, *texts, options=()):
    """Import each text as a file, and return the CSV and what was said beside it."""
    paths = [folder / f"{config}-{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    capsys.readouterr()
    status = main(["import", *map(str, paths), "--host", "pc", "--config", config, *options])
    printed = capsys.readouterr()
    assert status == (0 if printed.out else 2)
    return printed


def analysed(folder, *texts):
    """A report's content from CSV texts, without the time that writing it takes."""
    paths = [folder / f"samples-{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return compose(inputs.load(paths)).analysis
