"""Whether a workload did its work in its own processes. A `per_process` config affects no other process."""

from ...module_utils.records.measured import Usage
from ..common.trial import StoredTrial
from .workload import Workload

# Less than this is within the resolution of the kernel's counters.
MIN_TICKS = 4
# A client of a local server: it is connected for this share of its time, and others do this share of the work.
SOMETIMES_CONNECTED, CLIENT_OUTSIDE_SHARE = 0.05, 0.25
# A client of a server that we cannot see: it is connected for this share of its time, and uses less CPU than this.
MOSTLY_CONNECTED, WAITING_CPUS = 0.5, 0.25
# With no connection, unrelated work could be the cause. So the host must be quiet, and the evidence strong.
QUIET_CPUS, DETACHED_CPUS, DETACHED_OUTSIDE_SHARE, DETACHED_MIN_TICKS = 0.15, 0.5, 0.8, 20


def find_outside_work(workload: Workload, trial: StoredTrial) -> str | None:
    """Return why a `per_process` config has no number for this workload, if its work ran elsewhere."""
    # A built-in server with load_from is the workload's own process, whatever else keeps the host busy.
    if workload.job.client:
        return None
    usage = trial["workloads"][workload.name].get("usage", {})
    # Trials of format 1 may lack the evidence.
    evidence = _describe_evidence(usage, workload, trial["settled"]["busy_cpus"]) if "wall_ticks" in usage else None
    return evidence and (
        f"did its work outside its own processes, where per_process has no effect: {evidence}. "
        "Start the server in the workload's step 'service', or use a config with cmdline"
    )


def _describe_evidence(usage: Usage, workload: Workload, busy_before: float) -> str | None:
    wall, own, outside = usage["wall_ticks"], usage["own_ticks"], usage.get("outside_ticks", 0)
    share = outside / (outside + own) if outside >= MIN_TICKS else 0
    others = f"{usage.get('outside_name') or 'other processes'} used {share:.0%} of the CPU time that its runs caused"
    connected = usage.get("connected_share", 0)
    if share >= CLIENT_OUTSIDE_SHARE and (connected >= SOMETIMES_CONNECTED or workload.job.load_from):
        return others
    if connected >= MOSTLY_CONNECTED and wall >= MIN_TICKS and own < WAITING_CPUS * wall:
        return "it spent most of its time waiting on a connection to another program"
    quiet = max(busy_before, usage.get("cpus_busy_after", 0)) <= QUIET_CPUS
    if quiet and share >= DETACHED_OUTSIDE_SHARE and outside >= max(DETACHED_CPUS * wall, DETACHED_MIN_TICKS):
        return others
    return None
