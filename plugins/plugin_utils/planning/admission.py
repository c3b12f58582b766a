"""Admit a host to a run: plan it, go on from its earlier trials, and store that."""

from collections.abc import Mapping
from typing import Any

from ..mitigations.parts import FOLLOW_KVM
from ..runfolder import HostFolder
from ..settings import Settings
from . import planner, printout, provisions, schedule
from .plan import Plan


def admit(
    plan: Plan, settings: Settings, survey: Mapping[str, Any], folder: HostFolder, seed: int, dry_run: bool
) -> dict[str, Any]:
    """Return what its trials need to know."""
    resumed = bool(folder.trial_files())
    if resumed and any(row.writer for row in settings.matrix):
        plan = planner.make(folder.name, settings, _with_first_kvm_lines(survey, folder), seed, None)
    if resumed:
        plan = planner.continuing(plan, survey, folder, seed)
    if not dry_run:
        if not resumed:
            folder.write("survey", dict(survey))
        folder.write("plan", plan.stored())
        folder.set_status("running")
    provided = provisions.of(settings.workloads, settings, survey)
    installing = provisions.describe_installing(provided.packages, settings)
    return {
        "accepted": True,
        "printout": printout.describe(plan, schedule.remaining(plan, folder), installing),
        "steps": schedule.most_steps(plan, folder),
        "forgiven": sorted(folder.void_counts().elements()),
        "reboots": plan.reboots,
        "two_stages": plan.precision is not None,
        "sets_bios": plan.sets_bios,
        "workloads": [workload.stored() for workload in plan.workloads],
        "provisions": provided.summary(),
        "stock": survey["state"],
    }


def _with_first_kvm_lines(survey: Mapping[str, Any], folder: HostFolder) -> dict[str, Any]:
    """Guests come and go, and a matrix that is written from the survey must not change with them."""
    first = folder.read("survey")["state"]["vulnerabilities"]
    lines = survey["state"]["vulnerabilities"] | {name: first[name] for name in FOLLOW_KVM if name in first}
    return {**survey, "state": survey["state"] | {"vulnerabilities": lines}}
