"""A trial's counters as columns of the samples. They are rates, so they hold for any amount of work."""

from collections.abc import Sequence

from ...common.trial import StoredTrial
from ...workloads import reach
from ...workloads.workload import Workload
from ..samples import frame
from ..samples.rows import Row

# The host's counters can stand for a workload if, before it started, the host used less than this share of that CPU.
MOST_OTHER_WORK = 0.2


def choose_scope(workload: Workload, trials: Sequence[StoredTrial]) -> str:
    """Choose whose counters stand for a workload. The choice is the same in every config, so that they compare."""
    counted = [trial for trial in trials if _tabulate(trial, workload.name, "host")]
    if 2 * sum(bool(reach.find_outside_work(workload, trial)) for trial in counted) <= len(counted):
        return frame.OWN_PROCESSES
    rates = [_tabulate(trial, workload.name, "host") for trial in counted]
    used = sum(each["user_cpus"] + each["system_cpus"] for each in rates)
    before = sum(trial["settled"]["busy_cpus"] for trial in counted)
    return frame.BUSY_HOST if workload.job.background or before > MOST_OTHER_WORK * used else frame.WHOLE_HOST


def tabulate_counters(trial: StoredTrial, workload: str, scope: str) -> Row:
    """Return the columns, or none for a trial from Windows or from a release that had no counters."""
    rates = _tabulate(trial, workload, "own" if scope == frame.OWN_PROCESSES else "host")
    return {"counted_for": scope, **{name: float(f"{rate:.5g}") for name, rate in rates.items()}} if rates else {}


def _tabulate(trial: StoredTrial, workload: str, whose: str) -> dict[str, float]:
    record = trial["workloads"][workload]
    if "counters" in record:
        # Counted through all runs at once. If their load came from another host, the service was idle between them.
        runs, counted = record["runs"], [record["counters"]]
    else:
        runs = [run for run in record["runs"] if not run["warmup"] and "counters" in run]
        counted = [run["counters"] for run in runs]
    if not (seconds := sum(run["seconds"] for run in runs)):
        return {}

    def rate(name: str, whose: str = whose) -> float:
        return sum((each["own"] if whose == "own" else each["host"])[name] for each in counted) / seconds

    interrupt_cpus = rate("interrupt_s", "host")
    others = sum(rate(name, "host") - rate(name) for name in ("user_s", "system_s"))
    return {
        "counted_s": seconds,
        "usable_cpus": record.get("cpus", 0),
        "user_cpus": rate("user_s"),
        "system_cpus": rate("system_s") + (interrupt_cpus if whose == "host" else 0),
        "switches_per_s": rate("switches"),
        "faults_per_s": rate("faults"),
        "disk_bytes_per_s": rate("read_bytes") + rate("written_bytes"),
        "interrupts_per_s": rate("interrupts", "host"),
        "interrupt_cpus": interrupt_cpus,
        "iowait_cpus": rate("iowait_s", "host"),
        "steal_cpus": rate("steal_s", "host"),
        "other_cpus": max(others, 0),
    }
