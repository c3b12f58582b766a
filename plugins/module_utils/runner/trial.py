"""One trial on the host: observe, run every workload, observe again."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from .. import cmdline, guards, locks
from ..errors import HostError
from ..observe import listeners, noise, services, state
from . import accounts, artifacts, containment, execution, profiling, speculation, spool
from .gates import Gate
from .job import Job
from .workspace import Workspace

if TYPE_CHECKING:
    from ..records.measured import Measured, Serving, WorkloadRecord

# A load generator serves one host at a time, so ours may have to queue.
QUEUE_S = 6 * 3600


def advance(workspace: Workspace, request: Mapping[str, Any]) -> dict[str, Any]:
    """Let the trial run to its end, or until the service of the workload that `until` names is ready.

    The lease runs while that service waits for its load, so the controller must renew the lock meanwhile.
    """
    with locks.busy(request.get("lock"), request.get("limit_s", 0)):
        return _advance(workspace, request)


def _advance(workspace: Workspace, request: Mapping[str, Any]) -> dict[str, Any]:
    workspace.open()
    folder = workspace.spool(request["trial"])
    if request.get("collect_only") and not folder.exists():
        return {"measured": None}
    if request.get("boot_id") not in (None, state.boot_id()) and not spool.has_result(folder):
        raise HostError("the host rebooted by itself before the workloads had ended", code="unexpected-reboot")
    jobs = [Job(**job) for job in request["jobs"]]
    gates = {job.name: Gate(folder, job.key) for job in jobs if job.load_from}

    def work() -> Measured:
        try:
            return _run(workspace, request, jobs, gates)
        finally:
            # From here the lease runs, even if the call that started the work has been killed.
            with contextlib.suppress(HostError, OSError):
                locks.renew(request.get("lock"))

    spool.start_once(folder, work, list(gates.values()))
    for name, gate in gates.items():
        if name == request.get("until"):
            return {"port": gate.await_service()}
        gate.end_load()
    if request.get("wait_s") and not spool.ends_within(folder, request["wait_s"]):
        return {"pending": True}
    try:
        return {"measured": spool.collect(folder, request.get("limit_s", 0))}
    except spool.OverdueError as error:
        return {"failed": True, "overdue": True, "msg": str(error)}


def _run(workspace: Workspace, request: Mapping[str, Any], jobs: list[Job], gates: dict[str, Gate]) -> Measured:
    token = cmdline.last_value(state.running_tokens(), cmdline.TRIAL_OPTION)
    # The proof will say what is wrong, and hours of workloads would be wasted.
    if request["after_boot"] and token != request["trial"]:
        return _unmeasured()
    if serving := _find_serving(request):
        return {**_unmeasured(), **serving}
    for control in request["per_process"]:
        speculation.restrict(control)
    with workspace.alone() if request.get("alone") else contextlib.nullcontext():
        patience_s = request["settle_s"] if request["after_boot"] else 0
        settled, before = noise.settle(patience_s), state.running_state()
        # Services may still have been starting when the host first answered.
        if serving := _find_serving(request):
            return {**_unmeasured(), **serving}
        workloads = {job.name: _measure(job, workspace, request, gates.get(job.name)) for job in jobs}
        # After all that is timed, so that perf cannot disturb it.
        _add_profiles(workloads, jobs, workspace, request)
        after = state.running_state()
    return {"settled": settled, "before": before, "workloads": workloads, "after": after, **_find_serving(request)}


def _unmeasured() -> Measured:
    return {"before": state.running_state(), "after": state.running_state(), "workloads": {}}


def _find_serving(request: Mapping[str, Any]) -> Serving:
    """Return the services and listeners that run in this boot, but should be off."""
    not_held, listening = services.not_held(request.get("hold", [])), []
    if holding := request.get("services"):
        not_held += guards.not_held(holding)
        if holding["keep"] is not None:
            listening = listeners.strangers(holding["keep"], holding["ports"])
    found: Serving = {}
    if not_held:
        found["not_held"] = not_held
    if listening:
        found["listening"] = listening
    return found


def _measure(job: Job, workspace: Workspace, request: Mapping[str, Any], gate: Gate | None) -> WorkloadRecord:
    patience_s = QUEUE_S + job.timeout_s * job.most_runs
    await_load = partial(gate.await_load, patience_s=patience_s) if gate else None
    folder, secrets = workspace.workload(job.key), job.secrets_in(request["secrets"])
    if job.sandbox:
        from ..sandboxes import running  # slow to load, and seldom needed

        work = partial(running.measure, job, folder, secrets, await_load, request["per_process"])
    else:
        measure = partial(execution.measure, job, folder, secrets, await_load)
        work = partial(artifacts.collect_after, measure, job, folder, secrets)
    try:
        return containment.run(work, accounts.find_account(job, request.get("login_uid")))
    except HostError as error:
        return {"runs": [], "failure": str(error)}
    finally:
        if gate:
            gate.open()


def _add_profiles(
    records: dict[str, WorkloadRecord], jobs: list[Job], workspace: Workspace, request: Mapping[str, Any]
) -> None:
    scratch = workspace.spool(request["trial"])
    for job in jobs:
        timed = records[job.name]
        if job.profile and timed["runs"] and not timed["failure"]:
            folder, secrets = workspace.workload(job.key), job.secrets_in(request["secrets"])
            timed["profile"] = profiling.profile(job, folder, secrets, request.get("login_uid"), timed, scratch)
