"""The trials of a session: whether another starts, how long they take, and how each one ends."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ....module_utils.lifecycle import Event
from ....module_utils.runner.job import Job
from ....module_utils.runner.process import STOP_WITHIN_S
from ....module_utils.runner.profiling import PERF_LIMIT_S
from ....module_utils.runner.trial import QUEUE_S
from ...axes.axis import AFTER_BOOT, BEFORE_BOOT
from ...axes.registry import list_task_files
from ...common.clock import format_duration
from ...common.failures import summarise_failure
from ...common.trial import BegunTrial, Outcome
from ...settings.parsing import Settings
from ...store import schedule
from ...store.plan import Plan
from ...store.run_folder import Slot
from ...workloads.workload import list_demands
from . import recording
from .host_session import HostSession


def compute_time_limit(jobs: Sequence[Job], settle_s: float) -> float:
    """Return the longest that the runner can take: every step of every workload may reach its timeout."""
    total = settle_s
    for job in jobs:
        if job.profile:
            total += len(job.steps) * job.timeout_s + 4 * PERF_LIMIT_S + 2 * STOP_WITHIN_S
        if job.sandbox:
            # To start it, to see that it no longer answers, and to remove it.
            total += 3 * job.timeout_s + 3 * STOP_WITHIN_S
        total += job.longest_s + 2 * STOP_WITHIN_S + (QUEUE_S if job.load_from else 0)
    return total


def begin_next(session: HostSession, settings: Settings, earlier_failures: Iterable[int]) -> dict[str, Any]:
    """Begin the next trial, if one is due.

    The result has `due`. If that is true, it also has `trial`, `tasks`, `progress`, and `provisions` with what differs
    from the session's. If the trials stop early, `line` says why.
    """
    folder = session.folder
    trial = recording.begin_trial(folder, earlier_failures)
    if trial is None:
        return {"due": False}
    if reason := session.why_no_more_trials():
        return {"due": False, "line": stop_trials(session, reason)}
    plan = Plan.read(folder)
    session.note(trial=trial, bios=None, power_cycled=False, waited=False)
    if not plan.reboots:
        session.advance(Event.START_TRIAL)
    slot = Slot(**trial["slot"])
    config, workloads = plan.config(slot), plan.list_workloads(slot)
    work_s = compute_time_limit([workload.job for workload in workloads], settings.settle_s)
    session.renew_heartbeat(work_s + 8 * settings.reboot_timeout_s + settings.limits.pause_s)
    progress = {
        "doing": trial["config"]["name"],
        "round": f"{slot.round}/{len(plan.order)}",
        "ends": time.time() + _seconds_left(session, plan),
    }
    tasks = {
        stage: list_task_files(stage, config, plan.configs, plan.reboots, settings.system)
        for stage in (BEFORE_BOOT, AFTER_BOOT)
    }
    fewer = {}
    if len(workloads) < len(plan.workloads):
        fewer = {"workloads": [each.stored() for each in workloads], "loads": list_demands(workloads)["loads"]}
    return {"due": True, "trial": trial, "tasks": tasks, "progress": progress, "provisions": fewer}


def stop_trials(session: HostSession, reason: str, lost: bool | None = False) -> str:
    stopped = f"its trials stopped: {reason}"
    # The host must be restored even if the controller's disk is full.
    with suppress(OSError):
        session.change(lambda state: state.giving_up(stopped, unreachable=True) if lost else state.stopping(stopped))
    return f"{session.host}: {stopped}"


def find_unfinished(session: HostSession) -> BegunTrial | None:
    """Return the trial that an interrupted session had begun, if the host may have finished it alone."""
    notes = session.notes()
    trial: BegunTrial | None = notes.get("trial")
    if trial is None or recording.is_stored(session.folder, trial):
        return None
    plan = Plan.read(session.folder)
    workloads = plan.list_workloads(Slot(**trial["slot"]))
    needs_us = any(each.job.load_from for each in workloads) or (plan.sets_bios and not notes.get("bios"))
    return None if needs_us or not workloads else {**trial, "clock": None}


def end_trial(session: HostSession, trial: BegunTrial, outcome: Outcome) -> tuple[str, bool]:
    """Store a trial. Return a line for the user, and whether all went well."""
    failure, notes = outcome.get("failure") or {}, session.notes()
    # Neither is the config's fault.
    if failure.get("lock_lost"):
        return stop_trials(session, summarise_failure(failure)), False
    if failure.get("too_late"):
        return stop_trials(session, session.too_late), False
    known: Outcome = {"bios": notes.get("bios"), "power_cycled": notes.get("power_cycled")}
    line, went_well = recording.store_trial(session.folder, trial, {**known, **outcome})
    plan = Plan.read(session.folder)
    tried = {slot.config for slot, _, _ in session.folder.trial_files()}
    if len(tried) == len(plan.own_configs) and session.state.takes_trials:
        session.clear_canary()
    if trial["clock"] is None:
        return f"{line} (collected from the interrupted session)", went_well
    seconds = time.monotonic() - trial["clock"]
    timed = len(plan.list_workloads(Slot(**trial["slot"])))
    if went_well and session.timing and session.timing.workloads in (None, timed) and not notes.get("waited"):
        session.timing.trials.add(seconds)
    elif not (went_well or failure or notes.get("waited")):
        with suppress(OSError):
            session.note(flawed_trial_s=seconds)
    left = "" if session.is_lost else f"; about {format_duration(_seconds_left(session, plan))} left"
    return f"{line} ({seconds:.0f} s{left})", went_well


def _seconds_left(session: HostSession, plan: Plan) -> float:
    trials = len(schedule.list_remaining(plan, session.folder))
    return session.timing.usual_s(trials, session.notes().get("flawed_trial_s", 0)) if session.timing else 0
