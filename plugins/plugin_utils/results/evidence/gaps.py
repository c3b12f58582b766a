"""Account for each planned trial, and each of its workloads, that gave no number."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ...store.plan import Plan
from ...store.run_folder import Slot
from .dataset import Gap, HostRecord
from .trials import Stored

# In place of a workload's name.
_WHOLE_TRIAL = ""


def of_host(record: HostRecord, plan: Plan, trials: Sequence[Stored], spared: Collection[str]) -> list[Gap]:
    """The `spared` configs were not meant to go on being booted."""
    measured = {
        (trial.slot, part) for trial in trials for name in trial.judged.repeats for part in (name, _WHOLE_TRIAL)
    }
    rounds = defaultdict(list)
    for trial in trials:
        failures = {_WHOLE_TRIAL: trial.judged.void} if trial.judged.void else trial.judged.failures
        for workload, reason in failures.items():
            rounds[trial.slot.config, workload, reason, (trial.slot, workload) in measured].append(trial.slot.round)
    tried = {trial.slot for trial in trials}
    failed_configs = {slot.config for slot in tried if (slot, _WHOLE_TRIAL) not in measured}
    for slot in not_run(plan, trials, spared):
        rounds[slot.config, _WHOLE_TRIAL, _why_not_run(record, slot.config in failed_configs), False].append(slot.round)
    return [
        Gap(record.name, reason, plan.configs[config - 1].name, tuple(sorted({*numbers})), workload, made_good)
        for (config, workload, reason, made_good), numbers in rounds.items()
    ]


def not_run(plan: Plan, trials: Sequence[Stored], spared: Collection[str]) -> list[Slot]:
    due = {slot for slot in plan.slots if plan.config(slot).name not in spared}
    return sorted(due - {trial.slot for trial in trials})


def _why_not_run(record: HostRecord, has_failed: bool) -> str:
    if record.status == "stock" and not record.detail and has_failed:
        return "not run: the config was given up after failing twice"
    return f"not run: {record.detail or 'the run was interrupted, or has not ended'}"
