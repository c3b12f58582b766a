"""Read a host's CPU and microcode revisions from its survey."""

import re

from ....module_utils.records.state import State
from ....module_utils.records.survey import Survey
from ...common.errors import HostRefusedError
from ...common.systems import AMD, INTEL
from .patch import Cpu, signature

_FROM = re.compile(r"updated early(?: from)?: (0x[0-9a-f]+)", re.IGNORECASE)
_UPDATED = re.compile(r"updated|new patch_level|reload|->", re.IGNORECASE)


def cpu(survey: Survey) -> Cpu:
    """Return the CPU of a host whose microcode can be changed. Refuse any other host."""
    machine = survey["machine"]
    found = machine["cpu"]
    vendor = found.get("vendor") or ""
    if vendor not in (INTEL, AMD):
        raise HostRefusedError(
            "its CPU is neither Intel's nor AMD's, and takes no microcode from us", code="unsupported-cpu"
        )
    if "hypervisor" in found["flags"]:
        raise HostRefusedError(
            "it is a virtual machine, whose microcode only its hypervisor's host can load", code="virtual-machine"
        )
    if running(survey["state"]) is None:
        raise HostRefusedError(
            "its CPUs do not all report one microcode revision, so no other could be proven", code="mixed-revisions"
        )
    family, model, stepping = found["family"], found["model"], found["stepping"]
    if not (family and model and stepping):
        raise HostRefusedError(
            "its CPU does not report its family, model and stepping, so no microcode can be chosen",
            code="unsupported-cpu",
        )
    platform = survey["microcode"]["platform"] if vendor == INTEL else None
    return Cpu(vendor, signature(int(family), int(model), int(stepping)), platform)


def running(state: State) -> int | None:
    """Return the running revision, or None unless all CPUs have the same one."""
    return int(state["microcode"][0], 16) if len(state["microcode"]) == 1 else None


def find_bios_revision(survey: Survey) -> int | None:
    """Return the revision that the BIOS loaded, or None if that is unknown. Older kernels do not log it."""
    seen = survey["microcode"]
    log = "\n".join(seen["log"])
    if earlier := _FROM.search(log):
        return int(earlier[1], 16)
    untouched = not seen["loader"] or (seen["log_is_whole"] and not _UPDATED.search(log))
    return running(survey["state"]) if untouched else None
