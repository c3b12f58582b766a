"""`kernel: latest`: which kernel it means on a host, and whether that leaves anything to measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....module_utils.records.survey import Survey
from ...axes import kernel
from ...axes.registry import list_axes
from ...common.errors import HostRefusedError
from ...common.text import some
from ...matrix.row import Row
from ...store.host_state import NO_CANDIDATE
from ...store.plan import Plan
from ...store.run_folder import HostFolder


class NoCandidateError(HostRefusedError):
    """The host runs its newest kernel, so it has nothing to measure. That is no failure."""


@dataclass(frozen=True)
class Resolved:
    rows: list[Row]
    notes: list[str]
    # What `latest` means in this run, and a newer kernel that has been installed since the run began.
    latest: str = ""
    newer: str = ""


def resolve_latest(rows: Sequence[Row], survey: Survey, pinned: str = "") -> Resolved:
    """Replace `latest` with a release, and leave out each candidate that is then the stock state."""
    named = [row for row in rows if row.config.kernel == kernel.LATEST]
    if not named:
        return Resolved([*rows], [])
    running, newest = survey["state"]["kernel"], kernel.find_latest(survey)
    release, notes = pinned or newest, []
    newer = newest if kernel.rank_release(newest) > kernel.rank_release(release) else ""
    if newer:
        notes.append(f"the run began with kernel {release} as the latest, and keeps it. {newer} is newer")
    if release == running and any(not list_axes(row.config) for row in rows):
        idle = [row for row in named if row is not rows[0] and not row.config.copy_of and _sets_only_a_kernel(row)]
        rows = [row for row in rows if row not in idle]
        if idle and len(rows) < 2:
            raise NoCandidateError(f"{NO_CANDIDATE}: {_explain(survey)}", code="no-new-candidate")
        if idle:
            notes.append(f"{NO_CANDIDATE} for {some([repr(row.config.name) for row in idle])}: {_explain(survey)}")
    rows = [replace(row, config=replace(row.config, kernel=release)) if row in named else row for row in rows]
    return Resolved(rows, notes, release, newer)


def find_pinned(folder: HostFolder, survey: Survey) -> str:
    """Return what `latest` meant for a host that has no trials yet, if other hosts of its run have measured that."""
    if not (folder.has("plan") and any(folder.path.parent.glob("*/trials/*.json"))):
        return ""
    release = Plan.read(folder).latest_kernel
    return release if release != survey["state"]["kernel"] and release in survey["boot"].get("kernels", []) else ""


def _sets_only_a_kernel(row: Row) -> bool:
    return not list_axes(replace(row.config, kernel=None))


def _explain(survey: Survey) -> str:
    running = survey["state"]["kernel"]
    said = f"it runs kernel {running}, and its boot loader has no newer one"
    others = [each for each in survey["boot"]["kernels"] if kernel.rank_release(each) > kernel.rank_release(running)]
    return f"{said} of that flavour. To try {some(others)}, name the release" if others else said
