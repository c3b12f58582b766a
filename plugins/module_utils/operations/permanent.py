"""Read or change the options and the kernel of the default entry."""

from __future__ import annotations

from .. import locks
from ..bootloaders import one_shot
from ..errors import HostError
from ..journal import Journal
from ..permanent import host
from ..permanent.parts import Wanted
from . import Given, Result

ARGUMENTS = {
    "state": {"type": "str", "choices": ["read", "written", "noted"], "default": "read"},
    "remove": {"type": "list", "elements": "str", "default": []},
    "add": {"type": "list", "elements": "str", "default": []},
    "kernel": {"type": "str"},
    "pins_kernel": {"type": "bool", "default": True},
    "notes": {"type": "dict"},
    "lock": {"type": "dict"},
}
HAS_DRY_RUN = True


def run(given: Given, dry_run: bool) -> Result:
    wanted = Wanted(tuple(given["remove"]), tuple(given["add"]), given["kernel"])
    if given["state"] == "read" or dry_run:
        return {"facts": host.inspect(wanted, given["pins_kernel"])}
    if given["state"] == "noted":
        host.note(given["notes"])
        return {}
    # The watchdog must not reboot the host while its default entry is half written.
    with Journal().lock():
        locks.renew(given["lock"])
        # A trial's own files must not be taken for the host's.
        if problem := one_shot.undo(keep_guards=True).problem:
            raise HostError(problem, code="undo-failed")
        host.write(wanted, given["pins_kernel"], given["notes"])
    return {"changed": True}
