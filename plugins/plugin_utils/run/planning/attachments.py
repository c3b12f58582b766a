"""Plan the profiles and artifacts of a host. If it cannot give them, the plan says so and the rest stands."""

from collections.abc import Sequence

from ....module_utils.records.survey import Survey
from ...common.systems import WINDOWS
from ...common.text import some
from ...settings.parsing import Settings
from ...store.attachments import PROFILED_NOTE, drop_profiles
from ...workloads.workload import Workload

_MORE_RIGHTS = "Set ansible_become: true for it, or its sysctl kernel.perf_event_paranoid to 0"


def plan_attachments(
    workloads: Sequence[Workload], settings: Settings, survey: Survey
) -> tuple[list[Workload], list[str]]:
    """Return the workloads, of which only those that can be profiled ask for it, and notes for the plan."""
    notes = []
    if settings.system == WINDOWS and any(each.job.artifacts for each in workloads):
        notes.append("artifacts are not brought back from Windows")
    if not settings.explain:
        return list(workloads), notes
    names = [each.name for each in workloads]
    if obstacle := _find_obstacle(settings, survey):
        return drop_profiles(workloads, names), [*notes, f"nothing is profiled: {obstacle}"]
    notes.append(PROFILED_NOTE)
    if not survey["perf"]["whole_host"]:
        notes.append(f"perf may watch only the login's own processes, and may not see the kernel. {_MORE_RIGHTS}")
    if remote := [each.name for each in workloads if each.job.load_from]:
        notes.append(f"not profiled, because the load comes from another host: {some(remote)}")
    if searched := [each.name for each in workloads if each.job.slo and not each.job.load_from]:
        notes.append(f"not profiled, because an slo gives each config another load: {some(searched)}")
    if enclosed := [each.name for each in workloads if each.job.sandbox]:
        notes.append(f"not profiled, because it runs in a container or a guest: {some(enclosed)}")
    return drop_profiles(workloads, [*remote, *searched]), notes


def _find_obstacle(settings: Settings, survey: Survey) -> str | None:
    if settings.system == WINDOWS:
        return "Windows has no perf"
    access = survey.get("perf")
    if not (access and access["installed"]):
        return "perf is not installed. Its package is linux-perf on Debian, linux-tools-generic on Ubuntu, or else perf"
    return access["problem"] and f"{access['problem']}. It may lack the right. {_MORE_RIGHTS}"
