"""What a workload is told about the trial that it runs in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ....module_utils.runner import rate_search
from ...common.errors import InputError
from ...common.trial import BegunTrial
from ...store.run_folder import HostFolder, read_trial
from ...workloads.workload import Workload

# How many of the config's trials, and of the others, are opened. A workload with no rate there starts afresh.
MAX_OPENED = 3


def brief(workloads: Sequence[Workload], trial: BegunTrial, folder: HostFolder) -> list[Workload]:
    """Give the steps their config and round, and each search the rate that an earlier trial has found."""
    env = {"SIDELAB_CONFIG": trial["config"]["name"], "SIDELAB_ROUND": str(trial["slot"]["round"])}
    known = _find_rates([each.name for each in workloads if each.job.slo], trial["slot"]["config"], folder)
    briefed = []
    for workload in workloads:
        job = replace(workload.job, env={**env, **workload.job.env})
        if job.slo and job.name in known:
            job = replace(job, slo={**job.slo, "known_rate": known[job.name]})
        briefed.append(replace(workload, job=job))
    return briefed


def _find_rates(names: Sequence[str], config: int, folder: HostFolder) -> dict[str, int]:
    """Return each workload's latest rate at SLO on this host: in the same config, or else in another."""
    stored = list(folder.proven_trials().items()) if names else []
    # By time and not by round, because a workload that was added later runs the earlier rounds again.
    stored.sort(key=lambda each: each[1].stat().st_mtime_ns, reverse=True)
    same, others = ([path for slot, path in stored if (slot.config == config) == own] for own in (True, False))
    found: dict[str, int] = {}
    for path in (*same[:MAX_OPENED], *others[:MAX_OPENED]):
        # A damaged trial only costs the search some steps.
        with suppress(InputError, LookupError, TypeError):
            records = read_trial(path)["workloads"]
            for name in (name for name in names if name in records and not records[name]["failure"]):
                found.setdefault(name, rate_search.find_highest_met(records[name]["runs"][-1]["steps"]))
        if len(found) == len(names):
            break
    return found
