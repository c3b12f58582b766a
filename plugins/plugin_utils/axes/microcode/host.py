"""What a host's survey says of its microcode."""

import re
from collections.abc import Mapping
from typing import Any

from ...common.errors import HostRefusedError
from ...common.systems import AMD, INTEL
from .patch import Cpu, signature

Survey = Mapping[str, Any]
_FROM = re.compile(r"updated early(?: from)?: (0x[0-9a-f]+)", re.IGNORECASE)
_UPDATED = re.compile(r"updated|new patch_level|reload|->", re.IGNORECASE)


def cpu(survey: Survey) -> Cpu:
    machine = survey["machine"]
    found = machine["cpu"]
    if found.get("vendor") not in (INTEL, AMD):
        raise HostRefusedError("its CPU is neither Intel's nor AMD's, and takes no microcode from us")
    if "hypervisor" in found["flags"]:
        raise HostRefusedError("it is a virtual machine, whose microcode only its hypervisor's host can load")
    if running(survey["state"]) is None:
        raise HostRefusedError("its CPUs do not all report one microcode revision, so no other could be proven")
    platform = survey["microcode"]["platform"] if found["vendor"] == INTEL else None
    return Cpu(found["vendor"], signature(*(int(found[key]) for key in ("family", "model", "stepping"))), platform)


def running(state: Mapping[str, Any]) -> int | None:
    """The revision, if every CPU has the same."""
    return int(state["microcode"][0], 16) if len(state["microcode"]) == 1 else None


def find_bios_revision(survey: Survey) -> int | None:
    """The revision before the kernel loaded any. Older kernels do not log it."""
    seen = survey["microcode"]
    log = "\n".join(seen["log"])
    if earlier := _FROM.search(log):
        return int(earlier[1], 16)
    untouched = not seen["loader"] or (seen["log_is_whole"] and not _UPDATED.search(log))
    return running(survey["state"]) if untouched else None
