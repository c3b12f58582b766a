"""Run folders whose trials have counters and profiles. 'Off' takes 100 s, and 'Stock' 10% more."""

from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.answers import explanation
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.study import Study
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import attachments
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder, Slot

from .reports import write_run

MATRIX = [{"name": "Off", "cmdline": "mitigations=off"}, {"name": "Stock"}]
OWN = ("user_s", "system_s", "switches", "faults", "major_faults", "read_bytes", "written_bytes")
HOST = (*OWN, "interrupt_s", "idle_s", "iowait_s", "steal_s", "interrupts")
CALL = "make;getppid;entry_SYSCALL_64_after_hwframe_[k];do_syscall_64_[k]"


def explain_inputs(*sources):
    """Return the report's sections on where the time goes, by key."""
    return {each.key: each for each in explanation.build_sections(Study.ask(inputs.load(sources)))}


def counters(own=None, host=None):
    return {"own": dict.fromkeys(OWN, 0) | (own or {}), "host": dict.fromkeys(HOST, 0) | (host or own or {})}


def add_kernel_time(trial):
    record = trial["workloads"]["build"]
    run = record["runs"][0]
    record["cpus"], run["counters"] = 8, counters({"user_s": 80, "system_s": run["seconds"] - 80, "switches": 4e6})


def write_counted(path, change=add_kernel_time, **given):
    return write_run(path, change=change, **{"matrix": MATRIX, **given})


def add_profiles(run, off, stock, host="db1", **fields):
    """Store two profiles, each given as stacks with their samples."""
    for config, stacks in enumerate((off, stock), 1):
        profile = {"event": "cpu-clock", "samples": sum(stacks.values()), "stacks": stacks, **fields}
        attachments.move_out({"build": {"profile": profile}}, RunFolder(run).host(host), Slot(1, config))
    return run
