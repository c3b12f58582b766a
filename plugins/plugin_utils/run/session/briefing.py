"""What a workload is told about the trial that it runs in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ....module_utils.runner import rate_search
from ...common.errors import InputError
from ...common.trial import BegunTrial
from ...store.run_folder import HostFolder, read_trial
from ...workloads.workload import Workload

# How many stored trials are opened to find a rate. A workload that has none in these is searched from the start.
MAX_OPENED = 6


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
    stored = [(slot, path) for slot, void, path in folder.trial_files() if not void] if names else []
    found: dict[str, int] = {}
    for _, path in sorted(stored, key=lambda each: (each[0].config != config, -each[0].round))[:MAX_OPENED]:
        # A damaged trial only costs the search some steps.
        with suppress(InputError, LookupError, TypeError):
            records = read_trial(path)["workloads"]
            for name in (name for name in names if name in records and not records[name]["failure"]):
                found.setdefault(name, rate_search.find_highest_met(records[name]["runs"][-1]["steps"]))
        if len(found) == len(names):
            break
    return found
