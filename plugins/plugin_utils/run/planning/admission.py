"""Admit a host to a run: plan it, continue from its earlier trials, and store the plan."""

from dataclasses import replace
from typing import Any, TypedDict

from ....module_utils.records.state import State
from ....module_utils.records.survey import Survey
from ...axes.registry import watch_switches
from ...common.errors import HostRefusedError
from ...common.text import count
from ...settings.parsing import Settings
from ...store import attachments, questions, schedule
from ...store.host_state import HostState
from ...store.plan import Plan
from ...store.run_folder import HostFolder
from . import latest, planner, pooling, printout, provisions, resuming


class Admitted(TypedDict):
    """What the roles know of a host's plan."""

    accepted: bool
    printout: printout.HostPrintout
    pool: pooling.Applicant
    # The config's number for each trial that failed before the run was resumed.
    earlier_failures: list[int]
    keeps_journal: bool
    # Whether more rounds may follow the first ones, to reach a precision.
    two_stages: bool
    sets_bios: bool
    workloads: list[dict[str, Any]]
    provisions: provisions.ProvisionsSummary
    # The state in which the host must be left.
    stock: State


def plan_or_resume(
    folder: HostFolder, settings: Settings, survey: Survey, seed: int, controller_boot_id: str | None
) -> tuple[Plan, Survey]:
    """Return the host's plan, and the survey that it is based on. Write nothing."""
    if not resuming.has_begun(folder):
        plan = planner.make_plan(
            folder.name, settings, survey, seed, controller_boot_id, latest.find_pinned(folder, survey)
        )
        return plan, {**survey, "state": watch_switches(plan.configs, survey["state"])}
    if survey["boot"]["touched"] and not Plan.read(folder).keeps_journal:
        raise HostRefusedError(planner.LEFT_BY_A_RUN, code="left-by-a-run")
    found = resuming.rewind_survey(survey, folder)
    try:
        plan = planner.make_plan(
            folder.name, settings, found, seed, controller_boot_id, Plan.read(folder).latest_kernel
        )
    except latest.NoCandidateError:
        raise HostRefusedError(
            f"this run has begun on it, and now it runs its candidate, kernel {found['state']['kernel']}. "
            "Start a new run, under another sidelab_run if you set one",
            code="run-changed",
        ) from None
    # The host must be left as it was before its session. If no session is open, that is its current state.
    state = found["state"] if HostState.read(folder).is_out else survey["state"]
    found = {**found, "state": watch_switches(plan.configs, found["state"])}
    plan = resuming.resume_plan(plan, found, folder, seed)
    return plan, {**found, "state": watch_switches(plan.configs, state)}


def admit(plan: Plan, settings: Settings, survey: Survey, folder: HostFolder, dry_run: bool) -> Admitted:
    """Store the plan, and return what the host's session needs to know."""
    damaged = 0
    if not dry_run:
        if not resuming.has_begun(folder):
            folder.write_survey(survey)
        questions.remember(folder, settings, plan)
        plan.write(folder)
        damaged = folder.set_aside_damaged()
    provided = provisions.plan_provisions(settings.workloads, settings, survey)
    part = printout.describe(
        replace(plan, notes=attachments.correct_notes(plan, folder)),
        schedule.list_remaining(plan, folder),
        provisions.describe_installing(provided.packages, settings),
    )
    if damaged:
        part["lines"].append(f"note: {count(damaged, 'damaged trial')} set aside, to be run again")
    return {
        "accepted": True,
        "printout": part,
        "pool": pooling.describe_applicant(plan, settings, survey, part["trials"]),
        "earlier_failures": sorted(folder.void_counts().elements()),
        "keeps_journal": plan.keeps_journal,
        "two_stages": plan.precision is not None,
        "sets_bios": plan.sets_bios,
        "workloads": [workload.stored() for workload in plan.workloads],
        "provisions": provided.summary(),
        "stock": survey["state"],
    }
