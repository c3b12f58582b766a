"""Which workloads a host can run, which packages they need, and which governor and turbo to set."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ....module_utils.records.survey import Survey
from ...common.errors import HostRefusedError
from ...common.text import some
from ...common.trial import Tuning
from ...settings.parsing import Settings
from ...workloads.workload import Demands, Workload, list_demands
from .attachments import plan_attachments


class ProvisionsSummary(Demands):
    workloads: list[dict[str, Any]]
    packages: list[str] | None
    tuning: Tuning


@dataclass
class Provisions:
    workloads: list[Workload] = field(default_factory=list)
    # None if nothing is missing. Empty if only sidelab_package_files can provide what is missing.
    packages: list[str] | None = None
    tuning: Tuning = field(default_factory=Tuning)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> ProvisionsSummary:
        """Return what the role `workloads` needs to know."""
        stored = [workload.stored() for workload in self.workloads]
        return {"workloads": stored, "packages": self.packages, "tuning": self.tuning, **list_demands(self.workloads)}


def plan_provisions(workloads: list[Workload], settings: Settings, survey: Survey) -> Provisions:
    found, refusals, skips = Provisions(), [], []
    for workload in workloads:
        unmet = workload.job.needs.get("unmet", _list_unmet(workload, settings, survey))
        if unmet and workload.optional:
            skips.append(f"workload '{workload.name}' is skipped: {'; '.join(unmet)}")
        elif unmet:
            refusals += [f"workload '{workload.name}': {need}" for need in unmet]
        else:
            found.workloads.append(workload)
    if refusals or not found.workloads:
        raise HostRefusedError("; ".join(refusals or [*skips, "that leaves nothing to measure"]), code="unmet-needs")
    found.packages = _list_packages(found.workloads, survey)
    found.workloads, attachment_notes = plan_attachments(found.workloads, settings, survey)
    found.notes += [*skips, *attachment_notes]
    _tune(found, settings, survey)
    return found


def plan_generator(half: Workload, settings: Settings, survey: Survey) -> list[str] | None:
    """Return a load generator's `packages`, as in `Provisions`. Refuse one that cannot run its half."""
    if unmet := _list_unmet(half, settings, survey):
        raise HostRefusedError("; ".join(unmet), code="unmet-needs")
    return _list_packages([half], survey)


def describe_installing(packages: list[str] | None, settings: Settings) -> str | None:
    if packages is None:
        return None
    return "the files in sidelab_package_files" if settings.package_files else some(packages, 30)


def _get_missing(workload: Workload, survey: Survey) -> Mapping[str, list[str] | None]:
    """Return each need that a package could meet, with the packages that are known for it."""
    return survey.get("installable", {}).get(workload.name, {})


def _list_packages(workloads: list[Workload], survey: Survey) -> list[str] | None:
    by_need = [names or [] for workload in workloads for names in _get_missing(workload, survey).values()]
    return sorted({package for names in by_need for package in names}) if by_need else None


def _list_unmet(workload: Workload, settings: Settings, survey: Survey) -> list[str]:
    unmet, missing = survey["unmet_needs"].get(workload.name, []), _get_missing(workload, survey)
    if not settings.install_packages:
        return [*unmet, *(f"{need}, and sidelab_install_packages is false" for need in missing)]
    unknown = [need for need, names in missing.items() if not names and not settings.package_files]
    return [*unmet, *(f"{need}, and no package is known for this system" for need in unknown)]


def _tune(found: Provisions, settings: Settings, survey: Survey) -> None:
    if left := survey.get("left_switched"):
        raise HostRefusedError(
            f"another run has set its {left[0]}. If none is running, run ansible-playbook sidelab.fleet.restore",
            code="left-by-a-run",
        )
    if settings.governor:
        offered = survey["tuning"]["governors"]
        if not offered:
            found.notes.append("it has no frequency governor to set")
        elif settings.governor in offered:
            found.tuning["governor"] = settings.governor
        else:
            raise HostRefusedError(
                f"sidelab_governor: it has no '{settings.governor}'. Choose from: {', '.join(offered)}",
                code="no-such-governor",
            )
    if settings.turbo is not None:
        if survey["state"]["turbo"] is None:
            found.notes.append("it has no turbo switch to set")
        else:
            found.tuning["turbo"] = settings.turbo
