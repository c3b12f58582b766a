"""Account for each planned trial, and each of its workloads, that gave no number."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ...store.plan import Plan
from ...store.run_folder import Slot
from .dataset import Gap, HostRecord
from .trials import Stored

# Used as a workload's name when the whole trial is meant.
_WHOLE_TRIAL = ""


def find_gaps(record: HostRecord, plan: Plan, trials: Sequence[Stored], reused: Collection[str]) -> list[Gap]:
    """List a host's gaps. The `reused` configs take the trials of an equivalent config, so they have no gap."""
    measured = {
        (trial.slot, part) for trial in trials for name in trial.judged.repeats for part in (name, _WHOLE_TRIAL)
    }
    rounds = defaultdict(list)
    for trial in trials:
        failures = _blame(plan, trial.slot, trial.judged.void) if trial.judged.void else trial.judged.failures
        for workload, reason in failures.items():
            rounds[trial.slot.config, workload, reason, (trial.slot, workload) in measured].append(trial.slot.round)
    tried = {trial.slot for trial in trials}
    failed = [slot for slot in tried if (slot, _WHOLE_TRIAL) not in measured]
    for slot in list_slots_not_run(plan, trials, reused):
        why = _explain_not_run(record, [each for each in failed if each.config == slot.config])
        for workload, reason in _blame(plan, slot, why).items():
            rounds[slot.config, workload, reason, False].append(slot.round)
    return [
        Gap(record.name, reason, plan.configs[config - 1].name, tuple(sorted({*numbers})), workload, made_good)
        for (config, workload, reason, made_good), numbers in rounds.items()
    ]


def list_slots_not_run(plan: Plan, trials: Sequence[Stored], reused: Collection[str]) -> list[Slot]:
    due = {slot for slot in plan.slots if plan.config(slot).name not in reused}
    return sorted(due - {trial.slot for trial in trials})


def _blame(plan: Plan, slot: Slot, reason: str) -> dict[str, str]:
    """Say which workloads lack a number because a whole trial does. An addition's trial is not the others'."""
    if not slot.addition:
        return {_WHOLE_TRIAL: reason}
    return {each.name: f"gave no number: {reason}" for each in plan.list_workloads(slot)}


def _explain_not_run(record: HostRecord, failed: Sequence[Slot]) -> str:
    if record.status == "stock" and not record.detail and failed:
        if all(slot.addition for slot in failed):
            return "not run: an added workload failed twice. Correct or remove it, and resume the run"
        return "not run: the config was given up after failing twice"
    return f"not run: {record.detail or 'the run was interrupted, or has not ended'}"
