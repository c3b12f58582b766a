"""Add workloads to a run that has begun, and take back those that have only failed since."""

from dataclasses import replace

from ...common.text import some
from ...store import schedule
from ...store.additions import Addition
from ...store.host_state import HostState
from ...store.plan import Plan
from ...store.run_folder import HostFolder
from ...workloads.workload import Workload


def take_back_failed(earlier: Plan, plan: Plan, folder: HostFolder) -> Plan:
    """Return the earlier plan without each addition that has given no number, and has been corrected or removed."""
    if not earlier.additions:
        return earlier
    measured = {each.name for slot in folder.proven_trials() for each in earlier.list_workloads(slot)}
    now = [_make_comparable(each) for each in plan.workloads]
    changed = {each.name for each in earlier.workloads if _make_comparable(each) not in now}
    failed = [each for each in earlier.additions if measured.isdisjoint(each.workloads) and changed & {*each.workloads}]
    return replace(
        earlier,
        workloads=[each for each in earlier.workloads if not any(each.name in gone.workloads for gone in failed)],
        additions=[replace(each, workloads=[]) if each in failed else each for each in earlier.additions],
    )


def leave_out_added(plan: Plan, earlier: Plan) -> Plan:
    """Return the plan with only the workloads that the earlier one has too, as they would be without the others."""
    keys = {each.name: each.job.key for each in earlier.workloads}
    kept = (each for each in plan.workloads if each.name in keys)
    return replace(plan, workloads=[replace(each, job=replace(each.job, key=keys[each.name])) for each in kept])


def note_added(plan: Plan, earlier: Plan, folder: HostFolder) -> Plan:
    """Return the plan with the earlier additions, and with one more if it has new workloads."""
    known = {each.name for each in earlier.workloads}
    additions = [*earlier.additions]
    if (new := [each.name for each in plan.workloads if each.name not in known]) and (rounds := _count_begun(folder)):
        additions.append(Addition(new, rounds))
    notes = [_describe(each) for each in additions if each.workloads]
    return replace(plan, additions=additions, notes=[*plan.notes, *notes])


def keep_due(plan: Plan, folder: HostFolder) -> Plan:
    """Return the plan with only the workloads that its remaining trials can run, for an estimate of their time."""
    if not plan.additions or plan.precision or plan.sampling:
        return plan
    due = {each.name for slot in schedule.list_remaining(plan, folder) for each in plan.list_workloads(slot)}
    return replace(plan, workloads=[each for each in plan.workloads if each.name in due] or plan.workloads)


def _count_begun(folder: HostFolder) -> int:
    rounds = [slot.round for slot, _, _ in folder.trial_files()]
    # A trial of an interrupted session may still be collected.
    if (state := HostState.read(folder)).is_out and (trial := state.notes.get("trial")):
        rounds.append(trial["slot"]["round"])
    return max(rounds, default=0)


def _make_comparable(workload: Workload) -> Workload:
    """Leave out what depends on a workload's place in the list, and on the controller's folders."""
    return replace(workload.without_paths(), job=replace(workload.job, key=""))


def _describe(addition: Addition) -> str:
    names = some([f"'{name}'" for name in addition.workloads])
    has = "was added later, and has" if len(addition.workloads) == 1 else "were added later, and have"
    return f"{names} {has} separate trials up to round {addition.rounds}"
