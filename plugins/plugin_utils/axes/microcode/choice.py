"""Choose the microcode patch for a host, or say why none fits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ....module_utils.records.survey import Survey
from ...common.config import Microcode
from ...common.errors import HostRefusedError, InputError
from ...common.systems import AMD
from ...common.text import some
from . import amd, host, library
from .patch import Cpu, Patch


def fit(asked: Microcode, survey: Survey, project: Path, other_bios: bool = False) -> tuple[Microcode, list[str]]:
    """Return `asked` with the revision for this host, and notes for the plan.

    No kernel loads a revision below that of the BIOS. With `other_bios`, the survey cannot show that limit.
    """
    cpu = host.cpu(survey)
    floor = None if other_bios else host.find_bios_revision(survey)
    if asked.is_from_bios:
        return replace(asked, revision=floor), []
    running = host.running(survey["state"]) or 0
    fitting = _select_for_cpu(library.read(library.resolve_path(asked.source, project)), cpu, asked.source)
    if cpu.vendor == AMD and not other_bios:
        fitting = _select_same_signing(fitting, running, asked.source)
    patch = max(fitting, key=lambda each: each.revision)
    if floor is not None and patch.revision < floor:
        raise HostRefusedError(
            f"{asked.source} has the revision {patch.revision:#x}, below the {floor:#x} that its BIOS loads, and no "
            "kernel goes below that. It takes an older BIOS; microcode: firmware is the oldest that this one allows",
            code="revision-too-low",
        )
    notes = list(_list_warnings(patch, survey, floor is None and (other_bios or patch.revision < running)))
    return replace(asked, revision=patch.revision, sha256=patch.sha256), notes


def planned_patch(planned: Microcode, project: Path) -> Patch:
    """Read the patch that the plan chose from its file again."""
    for patch in library.find_by_revision(library.resolve_path(planned.source, project), planned.revision or 0):
        if patch.sha256 == planned.sha256:
            return patch
    raise InputError(
        f"{planned.source} no longer holds the {planned.summary} of the plan. Put it back", code="patch-gone"
    )


def _select_for_cpu(patches: Sequence[Patch], cpu: Cpu, source: str) -> list[Patch]:
    fitting = [patch for patch in patches if patch.fits(cpu)]
    if not fitting:
        offered = [str(Cpu(patch.vendor, *target)) for patch in patches for target in patch.targets]
        raise HostRefusedError(
            f"{source} does not fit its CPU, which is {cpu.vendor} with {cpu}. "
            f"It has {some([f'({each})' for each in dict.fromkeys(offered)], 4) or 'no patch that a kernel loads'}. "
            "Give this CPU's file, or a folder with one for each",
            code="wrong-cpu",
        )
    if cpu.platform is None and len({mask for patch in fitting for mask in patch.platforms(cpu)}) > 1:
        raise HostRefusedError(
            f"{source} has patches for several platforms of its CPU, and it does not show which it is. "
            "Run modprobe msr on it, or give a file with one patch",
            code="unknown-platform",
        )
    return fitting


def _select_same_signing(patches: Sequence[Patch], running: int, source: str) -> list[Patch]:
    old = amd.is_signed_the_old_way(running)
    alike = [patch for patch in patches if amd.is_signed_the_old_way(patch.revision) == old]
    if not alike:
        raise HostRefusedError(
            f"its BIOS is from {'before' if old else 'after'} AMD changed the way that microcode is signed, and "
            f"the CPU would reject every patch in {source}. Give {'an older' if old else 'a newer'} file",
            code="wrong-signing",
        )
    return alike


def _list_warnings(patch: Patch, survey: Survey, maybe_too_old: bool) -> Iterator[str]:
    revision = f"microcode {patch.revision:#x}"
    if not survey["microcode"]["loader"]:
        yield f"its kernel shows no microcode loader, without which {revision} will fail its proof"
    if maybe_too_old:
        yield f"its BIOS's own revision is not known; if that is newer, {revision} will fail its proof"
    if patch.vendor == AMD and amd.is_signed_the_old_way(patch.revision):
        yield f"a recent kernel loads {revision} only if it knows its digest, or with microcode.amd_sha_check=off"
